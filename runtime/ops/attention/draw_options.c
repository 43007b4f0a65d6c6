/* The masks, sinks, slopes, norms and rotations of a trial's call. */
#include "base/memory.h"
#include "base/random.h"
#include "check/arena.h"
#include "ops/attention/draw.h"
#include "ops/rotation/problem.h"

#include <float.h>

enum { TABLE_ROWS = 96, SEQ_LEN = 1 << 21 };

static const float *draw_floats(const trial *one, const char *name, int count, float middle,
                                float reach) {
    float *values = draw_buffer(one, name, count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = middle + reach * random_signed(one->random); /* exact, for powers of two */
    return values;
}

static void set_mask_value(const trial *one, char *row, int64_t cell, rope_mask_type type,
                           bool hides, double middle) {
    static const float hiding[] = {-__builtin_inff(), -FLT_MAX, -1e38F};
    const int way = random_below(one->random, COUNT_OF(hiding));
    const double value = middle + (way ? 2 * random_signed(one->random) : 0);
    if (type == ROPE_MASK_BOOL)
        row[cell] = (char)(hides ? 0 : 1 << 3 * way);
    else if (type == ROPE_MASK_F32)
        ((float *)row)[cell] = hides ? hiding[way] : (float)value;
    else
        element_set_bits(row, cell, ROPE_F16, hides ? 0xfc00 : element_encode(value, ROPE_F16));
}

/* Runs of hidden and of open cells, short or long enough to be a whole row. Some rows are very
 * negative throughout, which hides nothing. */
static void fill_mask_row(const trial *one, char *row, int64_t keys, rope_mask_type type,
                          int run_length) {
    const double far_below = type == ROPE_MASK_F32 && draw_option(one, 2) ? -1e30 : -60000;
    const double middle = draw_option(one, 8) ? far_below : 0;
    bool hides = random_one_in(one->random, 3);
    for (int64_t cell = 0; cell < keys; cell++) {
        hides ^= random_one_in(one->random, run_length);
        set_mask_value(one, row, cell, type, hides, middle);
    }
}

static void draw_mask(const trial *one, attention_call *call) {
    rope_mask *mask = &call->args.mask;
    mask->type = (rope_mask_type)random_below(one->random, ROPE_MASK_BOOL + 1);
    mask->heads = draw_option(one, 3) ? 1 + random_below(one->random, 3) : 0;
    mask->batch = random_below(one->random, call->batch + 1);
    mask->shared_tokens = draw_option(one, 4);
    const int heads = mask->heads ? mask->heads : 1, batch = mask->batch ? mask->batch : 1;
    const int64_t tokens = mask->shared_tokens ? 1 : call->args.tokens, keys = call->args.keys;
    const ptrdiff_t bytes = mask->type == ROPE_MASK_F32 ? 4 : mask->type == ROPE_MASK_F16 ? 2 : 1;
    const ptrdiff_t token = keys + (draw_option(one, 2) ? 3 : 0), head = token * tokens;
    if (token > keys)
        mask->strides = (rope_strides){token, head, head * heads};
    call->mask = (rope_view){.head = {heads, head * bytes},
                             .token = {tokens, token * bytes},
                             .batch = {batch, head * heads * bytes}};
    const int64_t rows = tokens * heads * batch;
    char *data = draw_buffer(one, "the mask", ((rows - 1) * token + keys) * bytes);
    const int run_length = draw_option(one, 2) ? 3 : 90;
    for (int64_t row = 0; row < rows; row++)
        fill_mask_row(one, data + row * token * bytes, keys, mask->type, run_length);
    mask->data = data;
}

static rope_scaling draw_scaling(const trial *one, drawn_call *drawn, int pairs) {
    for (int pair = 0; pair < pairs; pair++) {
        drawn->frequencies[pair] = 1.0 / (1 + random_below(one->random, 500));
        drawn->divisors[pair] = 1 + random_below(one->random, 8) / 4.0;
    }
    const rope_scaling schemes[] = {{.type = ROPE_SCALING_DEFAULT, .divisors = drawn->divisors},
                                    {.type = ROPE_SCALING_LINEAR, .factor = 4},
                                    {.type = ROPE_SCALING_NTK, .factor = 4},
                                    {ROPE_SCALING_DYNAMIC, 4096, .factor = 4},
                                    {ROPE_SCALING_QWEN_DYNAMIC, .original_max_position = 4096},
                                    {ROPE_SCALING_YARN, 4096, .factor = 4},
                                    {ROPE_SCALING_LONGROPE, 4096, 4,
                                     .short_factor = drawn->frequencies,
                                     .long_factor = drawn->divisors},
                                    {ROPE_SCALING_LLAMA3, 4096, .factor = 8},
                                    {ROPE_SCALING_PROPORTIONAL, .turning_pairs = (pairs + 1) / 2},
                                    {ROPE_SCALING_CUSTOM, .frequencies = drawn->frequencies}};
    return schemes[one->size ? 0 : random_below(one->random, COUNT_OF(schemes))];
}

static rope_spec draw_rotation_spec(const trial *one, drawn_call *drawn) {
    const int width = drawn->call.spec.head_dim;
    const int pairs = draw_option(one, 2) ? 1 + random_below(one->random, width / 2) : width / 2;
    rope_spec spec = {
        .head_dim = width, .rotary_dim = 2 * pairs, .max_position = TABLE_ROWS, .seq_len = SEQ_LEN};
    spec.rotary_offset = random_below(one->random, width - 2 * pairs + 1);
    spec.layout = draw_option(one, 2) ? ROPE_INTERLEAVED : ROPE_HALF;
    spec.dtype = draw_option(one, 2) ? ROPE_BF16 : ROPE_F32;
    spec.scaling = draw_scaling(one, drawn, pairs);
    if (pairs >= 3 && draw_option(one, 4)) {
        spec.mrope_section[1] = spec.mrope_section[2] = pairs / 3;
        spec.mrope_section[0] = pairs - 2 * (pairs / 3);
        spec.mrope_interleaved = draw_option(one, 2);
    }
    return rotation_runnable(&spec);
}

/* NULL, or positions within the table, round its ends, or far from it. */
static const int32_t *draw_position_list(const trial *one, int64_t count, bool has_axes,
                                         ptrdiff_t *axis_stride) {
    static const int reaches[] = {TABLE_ROWS, TABLE_ROWS + 8, 2 * SEQ_LEN};
    if (!draw_option(one, 2))
        return NULL;
    *axis_stride = has_axes && draw_option(one, 2) ? count : 0;
    const int64_t listed = count + 2 * *axis_stride;
    const int reach = reaches[random_below(one->random, COUNT_OF(reaches))];
    const int lowest = reach == 2 * SEQ_LEN ? -SEQ_LEN : (TABLE_ROWS - reach) / 2;
    int32_t *list = draw_buffer(one, "the positions", listed * sizeof *list);
    for (int64_t i = 0; i < listed; i++)
        list[i] = lowest + random_below(one->random, reach);
    return list;
}

static bool draw_rotation(const trial *one, drawn_call *drawn) {
    attention_call *call = &drawn->call;
    rope_attention_args *args = &call->args;
    const rope_spec *spec = &drawn->rotation_spec;
    drawn->rotation_spec = draw_rotation_spec(one, drawn);
    if (one->with_reference)
        reference_init(&drawn->rotation, spec);
    call->rotation = &drawn->rotation;
    const bool has_axes = spec->mrope_section[0] > 0;
    args->positions =
        draw_position_list(one, call->batch * args->tokens, has_axes, &args->axis_stride);
    if (args->rotation)
        args->key_positions =
            draw_position_list(one, call->batch * args->keys, has_axes, &args->key_axis_stride);
    const subject rotator = attention_rotator(one->who);
    const size_t bytes = rotation_table_bytes(rotator, spec);
    void *table = bytes ? arena_take("the table of angles", bytes, true) : NULL;
    return gate_expect_ok(one, rotation_init(rotator, &drawn->rotation_plan, spec, table));
}

static void draw_step_options(const trial *one, drawn_call *drawn) {
    rope_step *step = &drawn->call.args.step;
    const int width = drawn->call.spec.head_dim;
    if (!drawn->call.args.rotation && width > 1 && !draw_option(one, 4))
        step->rotation = &drawn->rotation_plan;
    if (draw_option(one, 2))
        step->q_norm_weight = draw_floats(one, "the norm of Q", width, 1, 0.5F);
    if (draw_option(one, 2))
        step->k_norm_weight = draw_floats(one, "the norm of K", width, 1, 0.5F);
    step->norm_eps = draw_option(one, 2) ? 0.01F : 0;
}

bool draw_options(const trial *one, drawn_call *drawn) {
    rope_attention_args *args = &drawn->call.args;
    const int heads = drawn->call.spec.q_heads;
    args->bidirectional = draw_option(one, 3);
    if (draw_option(one, 3))
        draw_mask(one, &drawn->call);
    if (draw_option(one, 4))
        args->sinks = draw_floats(one, "the sinks", heads, 0, draw_option(one, 4) ? 512 : 4);
    if (draw_option(one, 4))
        args->slopes = draw_floats(one, "the slopes", heads, 0.25F, 0.25F);
    args->slopes_scale_mask =
        args->mask.data && args->mask.type != ROPE_MASK_BOOL && !draw_option(one, 3);
    if (args->step.k)
        draw_step_options(one, drawn);
    return !(args->rotation || args->step.rotation) || draw_rotation(one, drawn);
}
