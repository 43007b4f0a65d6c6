/* A spec's defaults and limits. */
#pragma once

#include "../common/exact.h"
#include "../common/rows.h"
#include "../front/types.h"

/* The same spec with its zeroed fields spelled out, except for attention_factor. */
static ROPE_NOINLINE rope_spec rope_with_defaults(const rope_spec *given) {
    rope_spec spec = *given;
    rope_scaling *scaling = &spec.scaling;
    if (!spec.dtype)
        spec.dtype = ROPE_F32;
    if (!spec.rotary_dim && spec.rotary_offset >= 0 && spec.head_dim > spec.rotary_offset)
        spec.rotary_dim = spec.head_dim - spec.rotary_offset;
    if (!scaling->original_max_position)
        scaling->original_max_position = spec.max_position;
    if (!scaling->turning_pairs || scaling->type != ROPE_SCALING_PROPORTIONAL)
        scaling->turning_pairs = spec.rotary_dim / 2;
    spec.base = rope_or(spec.base, 10000);
    scaling->factor = rope_or(scaling->factor, 1);
    scaling->low_freq_factor = rope_or(scaling->low_freq_factor, 1);
    scaling->high_freq_factor = rope_or(scaling->high_freq_factor, 4);
    scaling->beta_fast = rope_or(scaling->beta_fast, 32);
    scaling->beta_slow = rope_or(scaling->beta_slow, 1);
    return spec;
}

/* Whether the frequencies depend on spec.seq_len. */
static inline int rope_needs_seq_len(const rope_spec *spec) {
    const rope_scheme type = spec->scaling.type;
    return type == ROPE_SCALING_DYNAMIC || type == ROPE_SCALING_QWEN_DYNAMIC ||
           type == ROPE_SCALING_LONGROPE;
}

static inline int rope_is_factor(double x) { return rope_within(x, 1e30) && x >= 1e-3; }

static inline int rope_are_factors(const double *list, int count) {
    for (int i = 0; list && i < count; i++)
        if (!rope_is_factor(list[i]))
            return 0;
    return list != NULL;
}

static inline const char *rope_scaling_fault(const rope_spec *spec) {
    const rope_scaling *s = &spec->scaling;
    const int pairs = spec->rotary_dim / 2;
    if ((unsigned)s->type > ROPE_SCALING_CUSTOM)
        return "scaling.type is not a rope_scheme";
    if (!rope_within(spec->base, 1e30) || spec->base <= 1)
        return "base must be above 1 and at most 1e30";
    if (!rope_is_factor(s->factor))
        return "scaling.factor must be from 0.001 to 1e30";
    if (s->original_max_position <= 0 &&
        (rope_needs_seq_len(spec) || s->type == ROPE_SCALING_YARN ||
         s->type == ROPE_SCALING_LLAMA3))
        return "this scaling needs a positive scaling.original_max_position";
    if (!rope_is_factor(s->low_freq_factor) || !rope_is_factor(s->high_freq_factor) ||
        s->low_freq_factor > s->high_freq_factor)
        return "scaling.low_freq_factor must be from 0.001 to scaling.high_freq_factor";
    if (!rope_is_factor(s->beta_slow) || !rope_is_factor(s->beta_fast) ||
        s->beta_slow > s->beta_fast)
        return "scaling.beta_slow must be from 0.001 to scaling.beta_fast";
    if (!rope_within(s->mscale, 1e3) || !rope_within(s->mscale_all_dim, 1e3))
        return "scaling.mscale and scaling.mscale_all_dim must be from 0 to 1000";
    if (s->turning_pairs < 0 || s->turning_pairs > pairs)
        return "scaling.turning_pairs must be at most rotary_dim / 2";
    if (s->type == ROPE_SCALING_LONGROPE && s->original_max_position == 1)
        return "LongRoPE needs a scaling.original_max_position above 1";
    if (s->type == ROPE_SCALING_LONGROPE &&
        !(rope_are_factors(s->short_factor, pairs) && rope_are_factors(s->long_factor, pairs)))
        return "scaling.short_factor and scaling.long_factor need values from 0.001 to 1e30";
    if (s->divisors && !rope_are_factors(s->divisors, pairs))
        return "scaling.divisors needs values from 0.001 to 1e30";
    for (int i = 0; s->type == ROPE_SCALING_CUSTOM && i < pairs; i++)
        if (!s->frequencies || !rope_within(rope_magnitude(s->frequencies[i]), 1e3))
            return "scaling.frequencies needs values from -1000 to 1000";
    return NULL;
}

static inline const char *rope_axes_fault(const rope_spec *spec) {
    const int *section = spec->mrope_section;
    const int pairs = spec->rotary_dim / 2;
    if ((section[0] || section[1] || section[2]) &&
        (section[0] < 0 || section[1] < 0 || section[2] < 0 ||
         (int64_t)section[0] + section[1] + section[2] != pairs))
        return "mrope_section must add up to rotary_dim / 2";
    for (int i = 0; spec->pair_axes && i < pairs; i++)
        if (spec->pair_axes[i] >= ROPE_MAX_AXES)
            return "pair_axes needs values from 0 to 3";
    return NULL;
}

/* A parameter that the scaling's type would ignore means that the type was forgotten. */
static inline const char *rope_ignored_fault(const rope_scaling *given, int pairs) {
    const rope_scheme type = given->type;
    const int has_factor = type != ROPE_SCALING_DEFAULT && type != ROPE_SCALING_QWEN_DYNAMIC &&
                           type != ROPE_SCALING_CUSTOM;
    if (!has_factor && rope_or(given->factor, 1) != 1)
        return "scaling.factor needs a scaling.type that uses it";
    if (type != ROPE_SCALING_LONGROPE && (given->short_factor || given->long_factor))
        return "scaling.short_factor and scaling.long_factor need the LongRoPE scaling.type";
    if (type != ROPE_SCALING_PROPORTIONAL && given->turning_pairs && given->turning_pairs < pairs)
        return "scaling.turning_pairs needs the proportional scaling.type";
    if (type != ROPE_SCALING_CUSTOM && given->frequencies)
        return "scaling.frequencies needs the custom scaling.type";
    return NULL;
}

static inline const char *rope_rotation_spec_fault(const rope_spec *given) {
    const rope_spec spec = rope_with_defaults(given);
    if (!rope_is_float(spec.dtype) || (unsigned)spec.layout > ROPE_INTERLEAVED)
        return "dtype or layout is not one of the named values";
    if (!rope_within(spec.attention_factor, 1e6))
        return "attention_factor must be from 0 to 1e6";
    if (spec.head_dim < 2 || spec.head_dim > ROPE_MAX_HEAD_DIM)
        return "head_dim must be from 2 to 4096";
    if (spec.rotary_dim < 2 || spec.rotary_dim > ROPE_MAX_ROTARY_DIM || spec.rotary_dim % 2)
        return "rotary_dim must be even and from 2 to 1024";
    if (spec.rotary_offset < 0 || spec.rotary_offset > spec.head_dim - spec.rotary_dim)
        return "rotary_offset plus rotary_dim must be at most head_dim";
    if (spec.max_position < 0 || spec.seq_len < 0 || spec.seq_len > (int64_t)1 << 31)
        return "max_position and seq_len must be from 0 to 2^31";
    const char *fault = rope_scaling_fault(&spec);
    if (!fault)
        fault = rope_ignored_fault(&given->scaling, spec.rotary_dim / 2);
    return fault ? fault : rope_axes_fault(&spec);
}
