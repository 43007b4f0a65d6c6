/* From an ALiBi spec to each head's slope. */
#pragma once

#include "../common/exact.h"
#include "../common/rows.h"
#include "types.h"

static inline const char *rope_alibi_spec_fault(const rope_alibi_spec *spec) {
    if (!spec)
        return "the spec is NULL";
    if (!rope_is_float(spec->dtype))
        return "dtype is not f32, f16 or bf16";
    if (spec->heads < 1 || spec->heads > ROPE_MAX_ALIBI_HEADS)
        return "heads must be from 1 to 512";
    if (!rope_within(spec->max_bias, ROPE_MAX_ALIBI_BIAS))
        return "max_bias must be from 0 to 64";
    return rope_within(spec->gain, 1e6) ? NULL : "gain must be from 0 to 1e6";
}

/* Heads past the largest power of two take the slopes halfway between the others. */
static inline double rope_alibi_slope(const rope_alibi_spec *spec, int head) {
    int power = 1;
    while (2 * power <= spec->heads)
        power *= 2;
    const double rank = head < power ? head + 1 : head - power + 0.5;
    const double halvings = rope_div(rope_mul(rope_or(spec->max_bias, 8), rank), power);
    const int64_t whole = rope_nearest(halvings);
    const double rest = rope_exp(rope_mul(rope_sub((double)whole, halvings), 0.69314718055994531));
    const double two_to_whole = rope_from_bits((uint64_t)(whole + 1023) << 52);
    return rope_mul(rope_div(rest, two_to_whole), rope_or(spec->gain, 1));
}
