/* A step's first phase: the new K and V go into the cache. */
#pragma once

#include "heads.h"

/* The first of a block's values that is largest in size. A NaN counts as the largest. */
static inline float rope_block_extreme(const float *values) {
    int extreme = 0;
    for (int i = 1; i < ROPE_QUANT_BLOCK; i++)
        if (rope_float_bits(values + i) << 1 > rope_float_bits(values + extreme) << 1)
            extreme = i;
    return values[extreme];
}

/* Arithmetic in f32: a double rounds a sum, product or quotient of floats too finely to matter. */
static inline double rope_to_f32(double x) {
    float rounded = (float)x;
    ROPE_BARRIER(float, rounded);
    return rounded;
}

/* value * inverse, which is small unless the block holds a NaN or its scale vanishes. */
static inline double rope_quantum(float value, double inverse) {
    const double product = rope_to_f32(rope_mul(value, inverse));
    return rope_within(rope_magnitude(product), 127.25) ? product : 0;
}

/* The bits that ggml's reference quantisers give. */
static inline void rope_quantise_block(const rope_worker *worker, const float *values,
                                       rope_dtype dtype, char *block) {
    const double extreme = rope_block_extreme(values);
    const float scale = (float)(dtype == ROPE_Q8_0 ? rope_div(rope_magnitude(extreme), 127)
                                                   : rope_div(extreme, -8));
    const double inverse =
        rope_float_bits(&scale) << 1 ? rope_to_f32(rope_div(1, rope_to_f32(scale))) : 0;
    unsigned char *bytes = (unsigned char *)block + 2;
    uint16_t half;
    rope_scale_row(worker, &half, ROPE_F16, &scale, 1, NULL, 1);
    memcpy(block, &half, sizeof half);
    for (int i = 0; i < ROPE_QUANT_BLOCK; i++) {
        const double quantum = rope_quantum(values[i], inverse);
        if (dtype == ROPE_Q8_0) {
            bytes[i] = (unsigned char)rope_nearest(quantum);
        } else {
            const int level = rope_min((int)rope_to_f32(rope_add(quantum, 8.5)), 15);
            bytes[i % 16] = (unsigned char)(i < 16 ? level : bytes[i % 16] | level << 4);
        }
    }
}

static inline void rope_store_head(const rope_worker *worker, const float *row, int width,
                                   rope_dtype dtype, const char *cache) {
    char *to = (char *)cache; /* which is const only for the calls that are no step */
    if (rope_is_float(dtype))
        rope_scale_row(worker, to, dtype, row, width, NULL, 1);
    else
        for (int i = 0; i < width; i += ROPE_QUANT_BLOCK)
            rope_quantise_block(worker, row + i, dtype, to + rope_bytes(dtype, i));
}

static inline void rope_store_token(const rope_worker *worker, const rope_part *part,
                                    int64_t token) {
    const rope_attention_call *call = &worker->call;
    const rope_attention_args *args = call->args;
    const rope_attention_spec *spec = &call->plan->spec;
    const int sequence = part->sequence;
    const int64_t row = rope_cache_row(args, sequence, rope_own_cell(args, token));
    const float *angles = NULL;
    float *floats = worker->space.rows;
    if (row < 0)
        return;
    if (args->step.rotation)
        rope_find_angles(worker, rope_token_positions(args, sequence), token, token, 1, &angles);
    for (int64_t head = part->head; head < part->end_head; head++) {
        rope_read_head(worker, rope_row_at(args->step.k, &call->new_k, sequence, token, head),
                       spec->head_dim, args->step.k_norm_weight, angles, floats);
        rope_store_head(worker, floats, spec->head_dim, spec->k_dtype,
                        rope_row_at(args->k, &call->k, sequence, row, head));
        if (call->v_is_k)
            continue;
        rope_read_head(worker, rope_row_at(args->step.v, &call->new_v, sequence, token, head),
                       spec->value_dim, NULL, NULL, floats);
        rope_store_head(worker, floats, spec->value_dim, spec->v_dtype,
                        rope_row_at(args->v, &call->v, sequence, row, head));
    }
}

static inline void rope_store_part(const rope_worker *worker, int ith, int nth) {
    const rope_attention_call *call = &worker->call;
    if (!rope_is_step(call->args))
        return;
    rope_part part =
        rope_part_of(call->batch, call->args->tokens, call->plan->spec.kv_heads, ith, nth);
    while (rope_next_block(&part))
        for (int64_t token = part.token; token < part.end_token; token++)
            rope_store_token(worker, &part, token);
}
