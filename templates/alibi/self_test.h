/* Checks that the consumer's compiler and flags have changed no bit of ALiBi. */
#pragma once

#include "../common/self_test.h"
#include "init.h"

/* The hash of a kernel's output on fixed data. */
static inline uint64_t rope_hash_alibi(const rope_kernel *kernel) {
    enum { tokens = 3, heads = 3, keys = 254 }; /* the keys reach a kernel's every loop */
    static const int32_t positions[tokens] = {1, 131071, INT32_MAX};
    const rope_alibi_spec spec = {(rope_dtype)kernel->key[0], heads, 7, 0, 0};
    float scores[tokens * heads * keys];
    for (int i = 0; i < tokens * heads * keys; i++)
        rope_store_test_value(scores, i, spec.dtype, rope_test_value(i));
    rope_alibi_plan plan;
    rope_alibi_prepare(&plan, &spec);
    rope_force(&plan.choices, kernel);
    rope_alibi_args args;
    memset(&args, 0, sizeof args);
    args.tokens = tokens, args.keys = keys, args.positions = positions;
    args.src = args.dst = scores;
    rope_alibi_apply(&plan, &args);
    return rope_hash(ROPE_HASH_START, scores,
                     (size_t)rope_bytes(spec.dtype, tokens * heads * keys));
}

static inline int rope_alibi_self_test(void) {
    /* For f32, f16 and bf16: the same on every little-endian CPU. */
    static const uint64_t known_answers[] = {
        UINT64_C(0xbbecabc7048a666d), UINT64_C(0x9c94e674b3d61138), UINT64_C(0xe5f41e3bf8ea7e13)};
    const rope_kernel_list list = rope_alibi_kernels();
    int same = 1;
    for (const rope_kernel *kernel = list.first; kernel < list.end; kernel++)
        if (kernel->target->supported())
            same &= rope_hash_alibi(kernel) == known_answers[kernel->key[0] - ROPE_F32];
    return same;
}
