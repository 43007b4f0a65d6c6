/* Checks that the consumer's compiler and flags have changed no bit of attention. */
#pragma once

#include "../common/self_test.h"
#include "init.h"

/* Stores (level - 8) / 32, which every type holds exactly. The elements must come in order. */
static inline void rope_store_test_level(void *row, int index, rope_dtype dtype, int level) {
    if (rope_is_float(dtype)) {
        rope_store_test_value(row, index, dtype, (float)(level - 8) * 0.03125F);
        return;
    }
    unsigned char *block = (unsigned char *)row + rope_bytes(dtype, index);
    const int i = index % ROPE_QUANT_BLOCK;
    rope_store_test_value(block, 0, ROPE_F16, 0.03125F);
    if (dtype == ROPE_Q8_0)
        block[2 + i] = (unsigned char)(level - 8);
    else
        block[2 + i % 16] = (unsigned char)(i < 16 ? level : block[2 + i % 16] | level << 4);
}

/* A fixed pattern of levels, from its element `first` on. */
static inline void rope_store_test_row(void *row, int width, rope_dtype dtype, int first) {
    for (int i = 0; i < width; i++)
        rope_store_test_level(row, i, dtype, (first + i) * (first + i) % 97 % 16);
}

/* Whether a tile's products give every row the known bits, from equal rows of fixed data. */
static inline int rope_tile_is_right(const rope_tile *tile) {
    enum { count = 4, width = 96 }; /* the width reaches a product's every loop */
    static const uint64_t known_answers[] = {UINT64_C(0x46aedde70fa8a124),
                                             UINT64_C(0x8997b26a932cb6d8)};
    float left[ROPE_MAX_TILE_ROWS][ROPE_BLOCK_CELLS], right[count][width];
    float out[ROPE_MAX_TILE_ROWS][width], scores[ROPE_MAX_TILE_ROWS][ROPE_BLOCK_CELLS];
    const char *const rows[count] = {(char *)right[0], (char *)right[1], (char *)right[2],
                                     (char *)right[3]};
    float angle_zero[ROPE_BLOCK_CELLS] = {0};
    const float *const angles[count] = {angle_zero, angle_zero, angle_zero, angle_zero};
    for (int i = 0; i < ROPE_BLOCK_CELLS / 2; i++)
        angle_zero[i] = 1;
    rope_prefetcher ahead;
    memset(&ahead, 0, sizeof ahead);
    for (int row = 0; row < tile->rows; row++)
        for (int i = 0; i < width; i++)
            out[row][i] = left[row][i % ROPE_BLOCK_CELLS] =
                (float)rope_div(rope_test_value(i % ROPE_PARTIAL_SUMS), 3);

    rope_product job = {left[0],    {rows, 0, count, ROPE_BLOCK_CELLS, tile->k_dtype},
                        scores[0],  ROPE_BLOCK_CELLS,
                        tile->rows, 1,
                        0,          1,
                        &ahead,     0,
                        angles};
    for (int row = 0; row < count; row++)
        rope_store_test_row(right[row], width, tile->k_dtype, row * width);
    tile->scores(&job);

    job.right.width = width, job.right.dtype = tile->v_dtype;
    job.out = out[0], job.out_pitch = width, job.overwrite = 0;
    for (int row = 0; row < count; row++)
        rope_store_test_row(right[row], width, tile->v_dtype, row * width);
    tile->values(&job);

    int same = 1;
    for (int row = 0; row < tile->rows; row++) {
        const uint64_t hash = rope_hash(ROPE_HASH_START, scores[row], count * sizeof(float));
        same &= rope_hash(hash, out[row], sizeof out[row]) == known_answers[tile->many_rows];
    }
    return same;
}

/* The hash of a whole step that reaches the helpers: two spans, both quantised types, a norm, a
 * rotation, a softcap, ALiBi and a sink. */
static inline uint64_t rope_hash_step(const rope_kernel *kernel) {
    enum { tokens = 3, keys = 34, width = 32 };
    const rope_attention_spec spec = {width, 0, 1, 0, ROPE_F32, ROPE_Q8_0, ROPE_Q4_0, 0, 2, 4, 0};
    const float slope = 0.3F;
    float values[3][tokens * width], out[tokens * width];
    char k[keys * 34], v[keys * 18], scratch[36864];
    rope_attention_plan plan;
    rope_attention_args args;
    rope_plan rotation;
    rope_spec rotation_spec;
    memset(k, 0x21, sizeof k), memset(v, 0x35, sizeof v);
    memset(&args, 0, sizeof args), memset(&rotation_spec, 0, sizeof rotation_spec);
    for (int i = 0; i < 3 * tokens * width; i++)
        values[i % 3][i / 3] = rope_test_value(i);
    rotation_spec.head_dim = width;
    rotation.is_alibi = 0;
    rope_prepare(&rotation.of.rotation, &rotation_spec);
    rope_attention_prepare(&plan, &spec);
    rope_attention_force(&plan, kernel);
    args.tokens = tokens, args.keys = keys, args.k = k, args.v = v, args.out = out;
    args.q = values[0], args.step.k = values[1], args.step.v = values[2];
    args.step.q_norm_weight = values[2], args.rotation = &rotation;
    args.slopes = args.sinks = &slope;
    args.scratch = scratch, args.scratch_bytes = sizeof scratch;
    return rope_attend(&plan, &args) == ROPE_OK ? rope_hash(ROPE_HASH_START, out, sizeof out) : 0;
}

static inline int rope_attention_self_test(void) {
    const rope_kernel_list list = rope_attention_kernels();
    int same = 1;
    for (const rope_kernel *kernel = list.first; kernel < list.end; kernel++) {
        if (!kernel->target->supported())
            continue;
        for (const rope_tile *tile = rope_tiles_of(kernel); tile->rows; tile++)
            same &= rope_tile_is_right(tile);
        if (rope_is_fallback(kernel))
            same &= rope_hash_step(kernel) == UINT64_C(0x0106afb28d94ad5c);
    }
    return same;
}
