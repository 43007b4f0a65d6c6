/* What the API refuses, and what must not change its bits. */
#include "expect.h"

enum { WIDTH = 64, TOKENS = 40, HEADS = 3, COUNT = TOKENS * HEADS * WIDTH };

static float input[COUNT], output[COUNT], other[COUNT];

static rope_args whole(float *dst) {
    return (rope_args){.tokens = TOKENS, .q = {.src = input, .dst = dst, .heads = HEADS}};
}

static void refuses_spec(rope_spec spec, const char *field) {
    rope_plan plan;
    const rope_args args = whole(output);
    EXPECT(rope_init(&plan, &spec, NULL) == ROPE_BAD_SPEC && strstr(rope_spec_fault(&spec), field));
    EXPECT(rope_table_bytes(&spec) == 0 && rope_apply(&plan, &args) == ROPE_BAD_SPEC);
}

static void bad_specs_are_refused(void) {
    refuses_spec(rope_model_spec(ROPE_MODEL_SPECS), "head_dim");
    refuses_spec((rope_spec){.head_dim = 65}, "rotary_dim");
    refuses_spec((rope_spec){.head_dim = 2048}, "rotary_dim");
    refuses_spec((rope_spec){.head_dim = 64, .rotary_dim = 32, .rotary_offset = 34},
                 "rotary_offset");
    refuses_spec((rope_spec){.head_dim = 64, .base = NAN}, "base");
    refuses_spec((rope_spec){.head_dim = 64, .scaling = {.factor = -1}}, "factor");
    refuses_spec((rope_spec){.head_dim = 64, .mrope_section = {16, 8, 7}}, "mrope_section");
    planned((rope_spec){.head_dim = 65, .rotary_dim = 64});
    rope_plan plan;
    EXPECT(rope_init(&plan, NULL, NULL) == ROPE_BAD_SPEC && strstr(rope_spec_fault(NULL), "NULL"));
}

static void refuses_args(const rope_plan *plan, rope_args args, rope_status status) {
    memset(output, 0, sizeof output), memset(other, 0, sizeof other);
    EXPECT(rope_apply(plan, &args) == status && rope_apply_part(plan, &args, 0, 2) == status);
    EXPECT(same_bytes(output, other, sizeof output));
}

static void bad_calls_write_nothing(int tokens) {
    const rope_plan plan = planned((rope_spec){.head_dim = WIDTH});
    int64_t positions[TOKENS] = {0};
    const rope_table table = {.cos = input, .sin = input, .rows = 5};
    rope_args good = whole(output), args;
    good.tokens = tokens;
    args = good, args.positions64 = positions, positions[tokens - 1] = (int64_t)1 << 31;
    refuses_args(&plan, args, ROPE_BAD_POSITION);
    args.table = &table, positions[tokens - 1] = 5;
    refuses_args(&plan, args, ROPE_BAD_POSITION);
    positions[tokens - 1] = -1;
    refuses_args(&plan, args, ROPE_BAD_POSITION);
    args = good, args.start = (int64_t)INT32_MAX + 2 - tokens;
    refuses_args(&plan, args, ROPE_BAD_POSITION);
    args = good, args.k = (rope_tensor){.src = input, .heads = 1};
    refuses_args(&plan, args, ROPE_BAD_ARGS);
    args = good, args.q.src = output, args.q.src_head_stride = WIDTH + 1;
    refuses_args(&plan, args, ROPE_BAD_ARGS);
    args = good, args.q.src = output, args.q.dst_dtype = ROPE_F16;
    refuses_args(&plan, args, ROPE_BAD_ARGS);
    args = good, args.q.slots = (const int32_t[TOKENS]){0}, args.q.slots64 = positions;
    refuses_args(&plan, args, ROPE_BAD_ARGS);
    args = good, args.q.heads = -1;
    refuses_args(&plan, args, ROPE_BAD_ARGS);
    refuses_args(&plan, (rope_args){.tokens = -1}, ROPE_BAD_ARGS);
    refuses_args(&plan, (rope_args){.q = {.heads = 4}}, ROPE_OK);
    EXPECT(rope_apply_part(&plan, &good, 1, 1) == ROPE_BAD_ARGS);
}

static void splits_and_chunks_change_no_bit(rope_spec spec) {
    const size_t bytes = rope_table_bytes(&spec);
    void *table = bytes ? malloc(bytes) : NULL;
    rope_plan plan;
    EXPECT(rope_init(&plan, &spec, table) == ROPE_OK);
    rope_args args = whole(output);
    EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    args = whole(other);
    for (int nth = 2; nth < 200; nth = 2 * nth + 1) {
        memset(other, 0, sizeof other);
        for (int ith = 0; ith < nth; ith++)
            EXPECT(rope_apply_part(&plan, &args, ith, nth) == ROPE_OK);
        EXPECT(same_bytes(output, other, sizeof output));
    }
    spec.portable = 1;
    plan = planned(spec);
    EXPECT(strstr(rope_kernel_name(&plan, &args), "portable"));
    memset(other, 0, sizeof other);
    for (args.tokens = 1; args.start < TOKENS; args.start++) {
        args.q.src = input + args.start * HEADS * WIDTH,
        args.q.dst = other + args.start * HEADS * WIDTH;
        EXPECT(rope_apply(&plan, &args) == ROPE_OK);
    }
    EXPECT(same_bytes(output, other, sizeof output));
    free(table);
}

static void the_length_is_an_argument(void) {
    rope_spec spec = {.head_dim = WIDTH,
                      .max_position = 2048,
                      .scaling = {.type = ROPE_SCALING_DYNAMIC, .factor = 2}};
    rope_plan plan;
    EXPECT(rope_init(&plan, &spec, NULL) == ROPE_NEEDS_SEQ_LEN);
    float rotated[3][WIDTH];
    for (int i = 0; i < 3; i++) {
        spec.seq_len = i == 1 ? 8192 : TOKENS;
        plan = planned(spec);
        rotate(&plan, rotated[i], input, 15);
    }
    EXPECT(same_bytes(rotated[0], rotated[2], sizeof *rotated) &&
           !same_bytes(rotated[0], rotated[1], sizeof *rotated));
    splits_and_chunks_change_no_bit(spec);
}

static void a_filled_table_gives_the_same_bits(void) {
    static float entries[TOKENS][WIDTH];
    const rope_plan plan = planned((rope_spec){.head_dim = WIDTH, .attention_factor = 1.3});
    const rope_table table = {.cos = entries[0], .sin = entries[0] + 1, .step = 2, .rows = TOKENS};
    rope_args args = whole(output);
    EXPECT(rope_fill_table(&plan, &table, 0) == ROPE_OK && rope_apply(&plan, &args) == ROPE_OK);
    args = whole(other), args.table = &table;
    EXPECT(rope_apply(&plan, &args) == ROPE_OK && same_bytes(output, other, sizeof output));

    rope_table by_token = table;
    by_token.by_token = 1;
    args.table = &by_token;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): so that reading them would crash */
    args.positions = (const int32_t *)sizeof(int32_t);
    for (args.tokens = 1; args.tokens <= 2; args.tokens++) {
        memset(other, 0, sizeof other);
        EXPECT(rope_apply(&plan, &args) == ROPE_OK);
        EXPECT(same_bytes(output, other, sizeof(float) * args.tokens * HEADS * WIDTH));
    }
}

static void tuned_shapes_get_their_winners(void) {
    rope_spec spec = rope_model_spec(0);
    const rope_args args = whole(output);
    spec.head_dim = spec.rotary_dim = 62;
    const rope_plan plan = planned(spec);
    EXPECT(strstr(rope_kernel_name(&plan, &args), "_any_"));
    const rope_plan tuned = planned(rope_model_spec(0));
    /* Rows count, not tokens: half of the heads take twice the tokens to reach the next winner. */
    rope_args sized = {.q = {.src = output, .dst = output, .heads = spec.q_heads + spec.kv_heads}};
    rope_args halved = sized;
    halved.q.heads /= 2;
    for (sized.tokens = 1; sized.tokens <= 16; sized.tokens *= 2) {
        halved.tokens = 2 * sized.tokens;
        EXPECT(!strcmp(rope_kernel_name(&tuned, &halved), rope_kernel_name(&tuned, &sized)));
        puts(rope_kernel_name(&tuned, &sized));
    }
}

int main(void) {
    fill_random(input, COUNT);
    bad_specs_are_refused();
    bad_calls_write_nothing(1);
    bad_calls_write_nothing(TOKENS);
    splits_and_chunks_change_no_bit(rope_model_spec(0));
    the_length_is_an_argument();
    a_filled_table_gives_the_same_bits();
    tuned_shapes_get_their_winners();
    return rope_self_test() != ROPE_OK;
}
