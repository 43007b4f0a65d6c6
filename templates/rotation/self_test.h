/* Checks that the consumer's compiler and flags have changed no bit of a rotation. */
#pragma once

#include "../common/self_test.h"
#include "apply.h"
#include "init.h"

/* Runs fixed data through `kernel`, or through the portable kernel if it is NULL, and folds the
 * output into *hash. */
static inline void rope_hash_rotation(rope_spec spec, int prologue, const rope_kernel *kernel,
                                      uint64_t *hash) {
    enum { tokens = 3, heads = 2 };
    static const int32_t positions[tokens] = {1, 131071, INT32_MAX};
    static const float scales[tokens * heads] = {1, 2, 3, 4, 5, 6};
    float weight[ROPE_MAX_ROTARY_DIM], data[tokens * heads * ROPE_MAX_ROTARY_DIM];
    rope_rotation plan;
    spec.portable = 1;
    if (rope_rotation_init(&plan, &spec, NULL) != ROPE_OK)
        return;
    plan.last_position = INT32_MAX;
    for (int i = 0; i < spec.head_dim; i++)
        weight[i] = rope_test_value(i);
    rope_rows rows = rope_rows_of(data, spec.dtype, weight, ROPE_F32, spec.head_dim);
    rows.rows = tokens * heads;
    rows.dst_stride = rope_bytes(spec.dtype, spec.head_dim);
    rows.scales = scales;
    rope_helpers_of(plan.choices[ROPE_CALL_ROTATE].kernels[0])->convert(&rows);
    if (kernel)
        rope_force_kernel(&plan, kernel);

    rope_args args;
    memset(&args, 0, sizeof args);
    args.tokens = tokens, args.positions = positions;
    args.q.src = args.q.dst = data, args.q.heads = heads;
    args.q.norm_weight = prologue ? weight : NULL;
    if (rope_rotate_part(&plan, &args, 0, 1) == ROPE_OK)
        *hash = rope_hash(*hash, data, (size_t)(rows.rows * rows.dst_stride));
}

/* The portable kernels' output under several schemes: the same on every little-endian CPU. */
static inline uint64_t rope_rotation_known_answer(void) {
    static const rope_scheme schemes[] = {ROPE_SCALING_DYNAMIC, ROPE_SCALING_YARN,
                                          ROPE_SCALING_LLAMA3};
    uint64_t hash = ROPE_HASH_START;
    rope_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.head_dim = 128, spec.base = 500000, spec.max_position = 8192, spec.seq_len = 20000;
    spec.scaling.factor = 6;
    for (int prologue = 0; prologue < 2; prologue++)
        for (int scheme = 0; scheme < 3; scheme++)
            for (int dtype = ROPE_F32; dtype <= ROPE_BF16; dtype++) {
                spec.dtype = (rope_dtype)dtype;
                spec.scaling.type = schemes[scheme];
                rope_hash_rotation(spec, prologue, NULL, &hash);
            }
    return hash;
}

static inline int rope_gives_portable_bits(const rope_kernel *kernel, rope_dtype dtype) {
    static const int widths[2] = {254, 112}; /* together they reach a fallback's every loop */
    const int *key = kernel->key;
    const int any_width = key[ROPE_KEY_PAIRS] == ROPE_ANY;
    const int prologue = key[ROPE_KEY_CALL] == ROPE_CALL_PROLOGUE;
    uint64_t expected = 0, got = 0;
    rope_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.dtype = dtype;
    spec.layout = (rope_layout)key[ROPE_KEY_LAYOUT];
    spec.scaling.type = ROPE_SCALING_PROPORTIONAL;
    spec.scaling.turning_pairs = any_width ? 0 : key[ROPE_KEY_PAIRS];
    for (int i = 0; i < (any_width ? 2 : 1); i++) {
        spec.head_dim = any_width ? widths[i] : 2 * key[ROPE_KEY_DISTANCE];
        rope_hash_rotation(spec, prologue, NULL, &expected);
        rope_hash_rotation(spec, prologue, kernel, &got);
    }
    return expected != 0 && got == expected;
}

static inline int rope_rotation_self_test(void) {
    const rope_kernel_list list = rope_rotation_kernels();
    int same = rope_rotation_known_answer() == UINT64_C(0x9ae14b6ba4d54c7e);
    for (const rope_kernel *kernel = list.first; kernel < list.end; kernel++)
        for (int dtype = ROPE_F32; dtype <= ROPE_BF16 && kernel->target->supported(); dtype++)
            if (kernel->key[ROPE_KEY_DTYPE] == dtype || kernel->key[ROPE_KEY_DTYPE] == ROPE_ANY)
                same &= rope_gives_portable_bits(kernel, (rope_dtype)dtype);
    return same;
}
