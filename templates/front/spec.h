/* A rope_spec describes a rotation, or stands for a rope_alibi_spec. */
#pragma once

#include "../alibi/slopes.h"
#include "../rotation/frequencies.h"

static inline int rope_is_alibi(const rope_spec *spec) {
    return spec && rope_bits_of(spec->alibi_max_bias) << 1 != 0;
}

static inline int rope_is_rotation(const rope_spec *spec) { return !rope_is_alibi(spec); }

static inline rope_alibi_spec rope_alibi_spec_of(const rope_spec *spec) {
    const rope_alibi_spec alibi = {spec->dtype, spec->q_heads, spec->alibi_max_bias,
                                   spec->attention_factor, spec->portable};
    return alibi;
}

static inline const char *rope_spec_fault(const rope_spec *spec) {
    if (!rope_is_alibi(spec))
        return spec ? rope_rotation_spec_fault(spec) : "the spec is NULL";
    if (!rope_within(spec->alibi_max_bias, ROPE_MAX_ALIBI_BIAS))
        return "alibi_max_bias must be from 0 to 64";
    if (spec->q_heads < 1 || spec->q_heads > ROPE_MAX_ALIBI_HEADS)
        return "ALiBi needs q_heads from 1 to 512";
    if (!rope_within(spec->attention_factor, 1e6))
        return "attention_factor must be from 0 to 1e6";
    return rope_is_float(spec->dtype) ? NULL : "dtype is not f32, f16 or bf16";
}
