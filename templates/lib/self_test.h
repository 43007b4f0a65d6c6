/* Checks that the consumer's compiler and flags have changed no bit. */
#pragma once

#include "apply.h"
#include "hash.h"
#include "init.h"

/* Runs fixed data through `kernel`, or through the portable kernel of the operation if it is NULL,
 * and folds the output into *hash. */
static inline void rope_hash_output(rope_spec spec, rope_op op, const rope_kernel *kernel,
                                    uint64_t *hash) {
    enum { tokens = 3, heads = 2 };
    static const int32_t positions[tokens] = {1, 131071, INT32_MAX};
    float weight[ROPE_MAX_ROTARY_DIM], data[tokens * heads * ROPE_MAX_ROTARY_DIM];
    const ptrdiff_t bytes = rope_dtype_bytes(spec.dtype);
    rope_plan plan;
    rope_args args;
    spec.portable = 1;
    spec.q_heads = heads;
    spec.alibi_max_bias = op == ROPE_OP_ALIBI ? 7 : 0;
    if (rope_init(&plan, &spec, NULL) != ROPE_OK)
        return;
    for (int i = 0; i < spec.head_dim; i++)
        weight[i] = (float)(i * 37 % 101 - 50) * 0.03125F;
    static const float scales[tokens * heads] = {1, 2, 3, 4, 5, 6};
    rope_rows rows = rope_rows_of(data, spec.dtype, weight, ROPE_F32, spec.head_dim);
    rows.rows = tokens * heads, rows.dst_stride = spec.head_dim * bytes, rows.scales = scales;
    plan.kernels[op][0]->target->convert(&rows);
    if (kernel)
        rope_force(&plan, kernel);
    memset(&args, 0, sizeof args);
    args.tokens = tokens, args.positions = positions, args.keys = spec.head_dim;
    args.q.src = args.q.dst = data, args.q.heads = heads;
    args.q.norm_weight = op == ROPE_OP_PROLOGUE ? weight : NULL;
    if (rope_apply(&plan, &args) == ROPE_OK)
        *hash = rope_hash(*hash, data, (size_t)(bytes * tokens * heads * spec.head_dim));
}

/* The portable kernels' output under several schemes: the same on every little-endian CPU. */
static inline uint64_t rope_known_answer(void) {
    static const rope_scheme schemes[] = {ROPE_SCALING_DYNAMIC, ROPE_SCALING_YARN,
                                          ROPE_SCALING_LLAMA3};
    static const rope_op ops[] = {ROPE_OP_ROTATE, ROPE_OP_PROLOGUE, ROPE_OP_ALIBI};
    uint64_t hash = ROPE_HASH_START;
    rope_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.head_dim = 128, spec.base = 500000, spec.max_position = 8192, spec.seq_len = 20000;
    spec.scaling.factor = 6;
    for (int i = 0; i < 27; i++) {
        spec.dtype = (rope_dtype)(ROPE_F32 + i % 3);
        spec.scaling.type = schemes[i / 3 % 3];
        rope_hash_output(spec, ops[i / 9], NULL, &hash);
    }
    return hash;
}

static inline rope_status rope_self_test(void) {
    static const int widths[2] = {254, 112}; /* together they reach a general kernel's every loop */
    size_t count = 0;
    const rope_kernel *kernels = rope_kernel_list(&count);
    int same = rope_known_answer() == UINT64_C(0x1748de6b2e37989a);
    for (const rope_kernel *kernel = kernels; kernel < kernels + count; kernel++)
        for (int dtype = ROPE_F32; dtype <= ROPE_BF16 && kernel->target->supported(); dtype++) {
            if (kernel->dtype && kernel->dtype != (rope_dtype)dtype)
                continue;
            uint64_t expected = 0, got = 0;
            rope_spec spec;
            memset(&spec, 0, sizeof spec);
            spec.dtype = (rope_dtype)dtype, spec.layout = kernel->layout;
            spec.scaling.type = ROPE_SCALING_PROPORTIONAL;
            spec.scaling.turning_pairs = kernel->pairs;
            for (int i = 0; i < (kernel->pairs ? 1 : 2); i++) {
                spec.head_dim = kernel->pairs ? 2 * kernel->distance : widths[i];
                rope_hash_output(spec, kernel->op, NULL, &expected);
                rope_hash_output(spec, kernel->op, kernel, &got);
            }
            same &= expected != 0 && got == expected;
        }
    return same ? ROPE_OK : ROPE_WRONG_BITS;
}
