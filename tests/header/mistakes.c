/* Callers' mistakes are refused by name, and the like calls that are right are not. */
#include "expect.h"

enum { WIDTH = 8, MAX_TOKENS = 3, Q_HEADS = 4, K_HEADS = 2, SLOTS = 16, COUNT = 2048 };
enum { Q_FLOATS = Q_HEADS * WIDTH, FUSED = (Q_HEADS + 2 * K_HEADS) * WIDTH };

static float memory[COUNT], before[COUNT];
static float *const q = memory + 256, *const k = memory + 512, *const spare = memory + 1024;
static const int32_t slots[MAX_TOKENS] = {SLOTS - 1, -1, 2};

static void refuses(const rope_plan *plan, rope_args args, rope_status status, const char *field) {
    memcpy(before, memory, sizeof memory);
    const char *fault = rope_args_fault(plan, &args);
    if (!fault || !strstr(fault, field))
        fprintf(stderr, "wanted \"%s\", got \"%s\"\n", field, fault ? fault : "no fault");
    EXPECT(rope_apply(plan, &args) == status && rope_apply_part(plan, &args, 1, 2) == status);
    EXPECT(same_bytes(before, memory, sizeof memory));
}

static void accepts(const rope_plan *plan, rope_args args) {
    EXPECT(!rope_args_fault(plan, &args) && rope_apply(plan, &args) == ROPE_OK);
}

static rope_tensor strided(float *data, int heads, ptrdiff_t token, ptrdiff_t head) {
    return (rope_tensor){data, data, heads, token, token, head, head};
}

static rope_args in_place(int tokens) {
    return (rope_args){.tokens = tokens,
                       .start = 1,
                       .q = strided(q, Q_HEADS, 0, 0),
                       .k = strided(k, K_HEADS, 0, 0)};
}

static void missing_fields(const rope_plan *plan, int tokens) {
    rope_args args = in_place(tokens);
    args.q.heads = 0;
    accepts(plan, args);
    args.k.heads = 0;
    refuses(plan, args, ROPE_BAD_ARGS, "heads");
    accepts(plan, (rope_args){.tokens = tokens});
    args = in_place(tokens), args.shift = 1;
    refuses(plan, args, ROPE_BAD_ARGS, "shift");
    args = in_place(tokens), args.k.dst = NULL;
    refuses(plan, args, ROPE_BAD_ARGS, "k.src or dst");
}

static void overlapping_tensors(const rope_plan *plan, int tokens) {
    rope_args args = in_place(tokens);
    args.k = strided(q, K_HEADS, 0, 0);
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst and k.dst");
    args.k = strided(q + Q_FLOATS - 1, K_HEADS, 0, 0);
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst and k.dst");
    args = in_place(tokens), args.q.dst = args.k.dst = spare;
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst and k.dst");
    args = in_place(tokens), args.k.src = q;
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst and k.src");
    args.q.dst = spare; /* both only read it */
    accepts(plan, args);
    args = in_place(tokens), args.q.dst = spare, args.k.dst = q + WIDTH;
    refuses(plan, args, ROPE_BAD_ARGS, "k.dst and q.src");
    args = in_place(tokens), args.q.dst = q + 1;
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst overlaps src");
}

static void fused_projections(const rope_plan *plan, int tokens) {
    rope_args args = in_place(tokens);
    args.q = strided(q, Q_HEADS, FUSED, 0), args.k = strided(q + Q_FLOATS, K_HEADS, FUSED, 0);
    accepts(plan, args);
    if (tokens > 1) { /* either stride is forgotten */
        args.k = strided(q + Q_FLOATS, K_HEADS, 0, 0);
        refuses(plan, args, ROPE_BAD_ARGS, "strides");
        args.q = strided(q, Q_HEADS, 0, 0), args.k = strided(q + Q_FLOATS, K_HEADS, FUSED, 0);
        refuses(plan, args, ROPE_BAD_ARGS, "strides");
    }
    /* GPT-NeoX has Q, K and V side by side in each head. */
    args.q = strided(q, Q_HEADS, 0, 3 * WIDTH), args.k = strided(q + WIDTH, Q_HEADS, 0, 3 * WIDTH);
    accepts(plan, args);
    args.k = strided(q + WIDTH - 1, Q_HEADS, 0, 3 * WIDTH);
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst and k.dst");
}

/* Against a count of every element, for all small strides. */
static void rows_overlap_exactly_when_refused(const rope_plan *plan, int tokens) {
    enum { HEADS = 3, BATCH = 2, MOST = 3 * WIDTH + 2 };
    for (ptrdiff_t head = -MOST; head <= MOST; head += 3)
        for (ptrdiff_t token = -MOST + 1; token <= 2 * MOST; token += 4)
            for (ptrdiff_t batch = 1; batch <= 5 * MOST; batch += 7) {
                char uses[COUNT] = {0};
                int overlap = 0;
                for (int i = 0; i < BATCH * tokens * HEADS * WIDTH; i++) {
                    const int row = i / WIDTH;
                    overlap |= uses[COUNT / 2 + i % WIDTH + row % HEADS * head +
                                    row / HEADS % tokens * token + row / HEADS / tokens * batch]++;
                }
                rope_args args = {
                    .tokens = tokens, .q = strided(spare, HEADS, token, head), .batch = BATCH};
                args.q.src_batch_stride = args.q.dst_batch_stride = batch;
                EXPECT((rope_args_fault(plan, &args) != NULL) == (overlap != 0));
            }
    rope_args args = in_place(tokens);
    args.q = strided(q, Q_HEADS, 0, WIDTH - 1);
    refuses(plan, args, ROPE_BAD_ARGS, "q.dst has rows that overlap");
    args.q.dst = spare, args.q.dst_head_stride = 0; /* rows that are only read may */
    accepts(plan, args);
}

static void caches(const rope_plan *plan, int tokens) {
    rope_args args = in_place(tokens);
    args.k.dst = spare, args.k.slots = slots, args.k.slot_count = SLOTS;
    accepts(plan, args);
    args.k.slot_count = SLOTS - 1;
    refuses(plan, args, ROPE_BAD_ARGS, "slot_count");
    args.k.slot_count = 0, args.k.dst_head_stride = (ptrdiff_t)SLOTS * WIDTH;
    refuses(plan, args, ROPE_BAD_ARGS, "k.dst_token_stride");
    args.order = ROPE_BHSD;
    refuses(plan, args, ROPE_BAD_ARGS, "k.dst_token_stride");
    args.k.dst_token_stride = WIDTH;
    accepts(plan, args);
}

static void positions_past_the_length(rope_scheme type, int tokens) {
    static const double ones[WIDTH / 2] = {1, 1, 1, 1};
    const double *list = type == ROPE_SCALING_LONGROPE ? ones : NULL;
    const rope_plan plan =
        planned((rope_spec){.head_dim = WIDTH,
                            .max_position = 64,
                            .seq_len = 64,
                            .scaling = {.type = type, .short_factor = list, .long_factor = list}});
    int32_t positions[MAX_TOKENS] = {0};
    rope_args args = in_place(tokens);
    args.start = 64 - tokens;
    accepts(&plan, args);
    args.start++;
    refuses(&plan, args, ROPE_BAD_POSITION, "seq_len");
    args.positions = positions, positions[tokens - 1] = 64;
    refuses(&plan, args, ROPE_BAD_POSITION, "seq_len");
    args.shift = 1; /* a delta is no position */
    accepts(&plan, args);
    const rope_table table = {
        .cos = spare, .sin = spare + WIDTH / 2, .row_stride = WIDTH, .rows = 2};
    EXPECT(rope_fill_table(&plan, &table, 62) == ROPE_OK);
    EXPECT(rope_fill_table(&plan, &table, 63) == ROPE_BAD_POSITION);
}

static void parameters_that_the_type_ignores(void) {
    static const double list[WIDTH / 2] = {1, 2, 3, 4};
    const rope_scaling mistakes[] = {
        {.factor = 8},
        {.long_factor = list},
        {.turning_pairs = 2},
        {.frequencies = list},
        {.type = ROPE_SCALING_CUSTOM, .factor = 2, .frequencies = list}};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const rope_spec spec = {.head_dim = WIDTH, .scaling = mistakes[i]};
        rope_plan plan;
        EXPECT(rope_init(&plan, &spec, NULL) == ROPE_BAD_SPEC &&
               strstr(rope_spec_fault(&spec), "scaling.type"));
    }
    planned((rope_spec){.head_dim = WIDTH, .scaling = {.factor = 1}});
}

static void alibi_calls(int tokens) {
    const rope_plan plan = planned((rope_spec){.alibi_max_bias = 8, .q_heads = Q_HEADS});
    rope_args args = {.tokens = tokens, .q = strided(q, Q_HEADS, 0, 0), .keys = WIDTH};
    accepts(&plan, args);
    args.q = strided(q, Q_HEADS, 0, WIDTH - 1);
    refuses(&plan, args, ROPE_BAD_ARGS, "overlap");
    args.q = strided(q, Q_HEADS - 1, 0, 0);
    refuses(&plan, args, ROPE_BAD_ARGS, "q.heads");
    args.q.heads = Q_HEADS, args.start = -1;
    refuses(&plan, args, ROPE_BAD_POSITION, "positions");
}

int main(void) {
    fill_random(memory, COUNT);
    const rope_plan plan = planned((rope_spec){.head_dim = WIDTH});
    for (int tokens = 1; tokens <= MAX_TOKENS; tokens += 2) {
        missing_fields(&plan, tokens);
        overlapping_tensors(&plan, tokens);
        fused_projections(&plan, tokens);
        rows_overlap_exactly_when_refused(&plan, tokens);
        caches(&plan, tokens);
        positions_past_the_length(ROPE_SCALING_DYNAMIC, tokens);
        positions_past_the_length(ROPE_SCALING_QWEN_DYNAMIC, tokens);
        positions_past_the_length(ROPE_SCALING_LONGROPE, tokens);
        alibi_calls(tokens);
    }
    parameters_that_the_type_ignores();
    const rope_spec spec = {.head_dim = WIDTH};
    EXPECT(rope_convert_layout(&spec, ROPE_INTERLEAVED, q + 1, q, 1, sizeof *q) == ROPE_BAD_ARGS);
    return 0;
}
