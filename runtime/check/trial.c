#include "check/trial.h"

#include "base/memory.h"
#include "base/random.h"
#include "check/arena.h"
#include "check/element.h"

#include <math.h>

enum { TABLE_ROWS = 24, MAX_ELEMENTS = 1 << 21 };

typedef enum { NEAR, COUNTING, SCATTERED, LONG, EXTREME, ANY, DELTAS, IN_TABLE } position_style;

typedef struct {
    trial_request request;
    trial *drawn;
    uint64_t *random;
    bool plain; /* no options */
    bool at_end;
} drawing;

static bool option(const drawing *d, int odds) {
    return !d->plain && random_one_in(d->random, odds);
}

static int64_t draw_position(const drawing *d, position_style style, int64_t previous) {
    static const int32_t extremes[] = {
        0,      1,         -1,       256,     257,           4095,
        104000, 131071,    1048575,  1 << 24, (1 << 24) + 1, -(1 << 24),
        15962,  INT32_MAX, INT32_MIN};
    switch (style) {
    case SCATTERED:
        return random_below(d->random, 100) - 30;
    case LONG:
        return random_below(d->random, 1 << 25) - (1 << 24);
    case EXTREME:
        return extremes[random_below(d->random, COUNT_OF(extremes))];
    case ANY:
        return (int32_t)random_bits(d->random);
    case DELTAS:
        return random_one_in(d->random, 2) ? previous : -1000 * random_below(d->random, 3);
    case IN_TABLE:
        return random_one_in(d->random, 3) ? random_below(d->random, TABLE_ROWS)
                                           : (previous + 1) % TABLE_ROWS;
    default:
        return previous + 1;
    }
}

/* The same numbers in 32 bits. */
static const int32_t *narrowed(const int64_t *wide, int count) {
    int32_t *narrow = arena_take(count * sizeof *narrow, true);
    for (int i = 0; i < count; i++)
        narrow[i] = (int32_t)wide[i];
    return narrow;
}

static void draw_positions(const drawing *d) {
    rope_args *args = &d->drawn->args;
    const int tokens = (int)args->tokens, listed = d->drawn->batch * tokens;
    position_style style = (position_style)(d->request.number % DELTAS);
    style = args->table ? IN_TABLE : args->shift && style != ANY ? DELTAS : style;
    const bool several = style != COUNTING && !args->table && option(d, 2);
    args->shared_positions = option(d, 3);
    args->axis_stride = several ? listed : 0;

    int64_t *positions = arena_take(sizeof *positions * ROPE_MAX_AXES * listed, true);
    args->start = random_below(d->random, 40);
    int64_t position = args->start - 1;
    for (int i = 0; i < ROPE_MAX_AXES * listed; i++) {
        position = draw_position(d, style, position);
        positions[i] =
            d->request.family == ROPE_OP_ALIBI && position < 0 ? -(position + 1) : position;
        if (i >= listed && !several)
            positions[i] = positions[i - listed];
        else if (i % listed >= tokens && (args->shared_positions || style == COUNTING))
            positions[i] = positions[i - tokens];
    }
    d->drawn->positions = positions;
    if (style != COUNTING && option(d, 3))
        args->positions64 = positions;
    else if (style != COUNTING)
        args->positions = narrowed(positions, several ? ROPE_MAX_AXES * listed : listed);
}

/* Its entries are arbitrary: the kernels must use them as they are. */
static void draw_table(const drawing *d) {
    rope_table *table = &d->drawn->table;
    const int pairs = d->request.spec->rotary_dim / 2;
    const rope_dtype dtype = (rope_dtype)(ROPE_F32 + random_below(d->random, 4) % 3);
    const int step = 1 + option(d, 3);
    const bool apart = option(d, 2);
    *table = (rope_table){.dtype = dtype, .step = step, .by_token = option(d, 2)};
    table->rows = table->by_token ? d->drawn->batch * d->drawn->args.tokens : TABLE_ROWS;
    table->row_stride = apart ? 0 : 2 * (ptrdiff_t)pairs;
    const ptrdiff_t count = table->rows * pairs * (apart ? 2 * step : 2);
    const ptrdiff_t size = rope_dtype_bytes(dtype);
    char *entries = arena_take(count * size, d->at_end);
    for (ptrdiff_t i = 0; i < count; i++)
        element_set_bits(entries, i, dtype, element_encode(0.7 * random_signed(d->random), dtype));
    table->cos = entries;
    table->sin = entries + size * (apart ? count / 2 + step - 1 : step == 2 ? 1 : pairs);
    d->drawn->args.table = table;
}

/* Gaps between rows keep their poison. `given` gets the strides that the call must state. */
static view draw_view(const drawing *d, rope_dtype dtype, int width, int heads, int tokens,
                      bool cache, ptrdiff_t *const given[3]) {
    const bool by_head = d->drawn->args.order == ROPE_BHSD && !cache;
    const int gaps[] = {option(d, 2) ? 1 + random_below(d->random, 5) : 0, option(d, 2) ? 3 : 0,
                        option(d, 2) && !cache ? 7 : 0};
    view made = {.dtype = dtype};
    ptrdiff_t *inner = by_head ? &made.token : &made.head,
              *outer = by_head ? &made.head : &made.token;
    *inner = width + gaps[0];
    *outer = *inner * (by_head ? tokens : heads) + gaps[1];
    made.batch = cache ? 0 : *outer * (by_head ? heads : tokens) + gaps[2];
    *given[by_head] = gaps[0] ? *inner : 0;
    *given[!by_head] = gaps[1] ? *outer : 0;
    *given[2] = gaps[2] ? made.batch : 0;

    const ptrdiff_t size = rope_dtype_bytes(dtype), skew = option(d, 2);
    made.bytes = size * (skew + (d->drawn->batch - 1) * made.batch + (tokens - 1) * made.token +
                         (heads - 1) * made.head + width);
    made.memory = arena_take(made.bytes, d->at_end);
    made.data = made.memory + (d->at_end ? 0 : size * skew); /* one element off alignment */
    return made;
}

/* Ordinary values of many sizes, with some zeros, f16 subnormals and NaNs among them. */
static void fill_rows(const drawing *d, const trial_tensor *tensor, int heads) {
    const rope_dtype dtype = tensor->src.dtype;
    const bool odd_values = option(d, 4);
    for (int row = 0; row < d->drawn->batch * d->drawn->args.tokens * heads; row++) {
        const int token = row / heads, tokens = (int)d->drawn->args.tokens;
        char *data = view_row(&tensor->src, token / tokens, token % tokens, row % heads);
        const double size = ldexp(1, 3 - random_below(d->random, odd_values ? 20 : 5));
        for (int i = 0; i < tensor->width; i++) {
            const double value = random_signed(d->random) * size;
            const bool zero = odd_values && random_one_in(d->random, 8);
            if (!(odd_values && random_one_in(d->random, 4 * tensor->width)))
                element_set_bits(data, i, dtype, element_encode(zero ? 0 * value : value, dtype));
        }
    }
}

static void draw_prologue(const drawing *d, rope_tensor *tensor, int width, bool is_key) {
    const rope_dtype own = d->request.spec->dtype;
    if (!is_key && d->request.mixed && option(d, 4))
        return;
    if (!option(d, 3)) {
        float *weight = arena_take(width * sizeof *weight, d->at_end);
        for (int i = 0; i < width; i++)
            weight[i] = 2 * random_signed(d->random);
        tensor->norm_weight = weight;
        tensor->norm_eps = option(d, 2) ? 1e-5F : 0;
    }
    if (is_key)
        tensor->dst_dtype = (rope_dtype)random_below(d->random, ROPE_BF16 + 1);
    if (option(d, 3) || !(tensor->norm_weight || (tensor->dst_dtype && tensor->dst_dtype != own)))
        tensor->scale = 0.0884F;
}

/* Distinct slots in a shuffled order, some of them negative. Returns the size of the cache. */
static int draw_slots(const drawing *d, rope_tensor *tensor, trial_tensor *made) {
    const int count = d->drawn->batch * (int)d->drawn->args.tokens;
    int64_t *slots = arena_take(count * sizeof *slots, true);
    for (int i = 0; i < count; i++) {
        const int other = random_below(d->random, i + 1);
        slots[i] = slots[other];
        slots[other] = random_one_in(d->random, 5) && i ? -1 - i % 2 : i;
    }
    made->slots = slots;
    if (option(d, 2))
        tensor->slots64 = slots;
    else
        tensor->slots = narrowed(slots, count);
    return count;
}

static void draw_tensor(const drawing *d, rope_tensor *tensor, trial_tensor *made, bool is_key) {
    const rope_spec *spec = d->request.spec;
    const rope_args *args = &d->drawn->args;
    const bool alibi = d->request.family == ROPE_OP_ALIBI;
    tensor->slice_only = is_key && option(d, 3);
    made->width = alibi ? args->keys : tensor->slice_only ? spec->rotary_dim : spec->head_dim;
    made->offset = tensor->slice_only ? 0 : spec->rotary_offset;
    if (d->request.family == ROPE_OP_PROLOGUE)
        draw_prologue(d, tensor, made->width, is_key);
    made->src = draw_view(d, spec->dtype, made->width, tensor->heads, (int)args->tokens, false,
                          (ptrdiff_t *const[]){&tensor->src_head_stride, &tensor->src_token_stride,
                                               &tensor->src_batch_stride});
    fill_rows(d, made, tensor->heads);

    const rope_dtype dtype = tensor->dst_dtype ? tensor->dst_dtype : spec->dtype;
    const bool cache = is_key && option(d, 3);
    if (cache || dtype != spec->dtype || d->request.number / 2 % 2) {
        const int tokens = cache ? draw_slots(d, tensor, made) : (int)args->tokens;
        made->dst =
            draw_view(d, dtype, made->width, tensor->heads, tokens, cache,
                      (ptrdiff_t *const[]){&tensor->dst_head_stride, &tensor->dst_token_stride,
                                           &tensor->dst_batch_stride});
    } else {
        made->dst = made->src;
        tensor->dst_head_stride = tensor->src_head_stride;
        tensor->dst_token_stride = tensor->src_token_stride;
        tensor->dst_batch_stride = tensor->src_batch_stride;
    }
    tensor->src = made->src.data;
    tensor->dst = made->dst.data;
}

static void draw_size(const drawing *d) {
    const rope_spec *spec = d->request.spec;
    rope_args *args = &d->drawn->args;
    if (d->plain) {
        const int room = MAX_ELEMENTS / d->request.tokens / (spec->head_dim ? spec->head_dim : 64);
        args->tokens = d->request.tokens;
        args->q.heads = rope_min(spec->q_heads ? spec->q_heads : 4, 1 + room);
        args->k.heads = rope_min(spec->kv_heads ? spec->kv_heads : 1, 1 + room / 4);
    } else if (d->request.number % 16 == 7) { /* more heads than any group that shares work */
        args->tokens = 1;
        args->q.heads = ROPE_MAX_NORM_HEADS + 3;
    } else {
        args->tokens = 1 + random_below(d->random, d->request.number % 3 ? 4 : 19);
        args->q.heads = option(d, 12) ? 0 : 1 + random_below(d->random, 5);
        args->k.heads = args->q.heads && option(d, 8) ? 0 : 1 + random_below(d->random, 2);
        args->batch = option(d, 4) ? 2 : 0;
    }
    if (d->request.family == ROPE_OP_ALIBI) {
        args->keys = d->plain ? 64 : 1 + random_below(d->random, 200);
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a valid ALiBi spec has heads */
        args->tokens = rope_min((int)args->tokens, 1 + MAX_ELEMENTS / 64 / spec->q_heads);
        args->q.heads = spec->q_heads;
        args->k.heads = 0;
    }
}

void trial_draw(trial *drawn, trial_request request, uint64_t *random) {
    const drawing d = {request, drawn, random, request.tokens > 0, request.number % 2};
    rope_args *args = &drawn->args;
    *drawn = (trial){0};
    draw_size(&d);
    drawn->batch = args->batch ? args->batch : 1;
    drawn->parts = option(&d, 3) ? 2 + random_below(random, 6) : 1;
    args->order = option(&d, 3) ? ROPE_BHSD : ROPE_BSHD;
    if (request.family != ROPE_OP_ALIBI) {
        args->inverse = option(&d, 5);
        args->shift = !d.plain && request.family == ROPE_OP_ROTATE && request.number % 7 == 3;
        if (!d.plain && !args->shift && request.number % 5 == 4)
            draw_table(&d);
    }
    draw_positions(&d);
    if (args->q.heads)
        draw_tensor(&d, &args->q, &drawn->tensors[0], false);
    if (args->k.heads)
        draw_tensor(&d, &args->k, &drawn->tensors[1], true);
}
