/* Every scaling scheme, reduced to a frequency and an axis for each pair, and one gain.
 * These take a spec that rope_spec_fault accepts. */
#pragma once

#include "spec.h"

#define ROPE_TURN 6.2831853071795865 /* radians */

static inline double rope_clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

/* The NTK-aware schemes multiply the base by a power of this. */
static inline double rope_ntk_alpha(const rope_spec *spec) {
    const int64_t trained = spec->scaling.original_max_position;
    int64_t steps = 1;
    switch (spec->scaling.type) {
    case ROPE_SCALING_NTK:
        return spec->scaling.factor;
    case ROPE_SCALING_DYNAMIC:
        if (spec->seq_len <= trained)
            return 1;
        return rope_add(1, rope_mul(spec->scaling.factor,
                                    rope_div((double)(spec->seq_len - trained), (double)trained)));
    case ROPE_SCALING_QWEN_DYNAMIC:
        while (steps * trained < spec->seq_len)
            steps *= 2;
        return (double)(2 * steps - 1);
    default:
        return 1;
    }
}

/* The fractional index of the pair that makes `turns` turns in the trained length. */
static inline double rope_yarn_pair(const rope_spec *spec, double turns) {
    const double period = rope_div(spec->scaling.original_max_position, rope_mul(ROPE_TURN, turns));
    return rope_div(rope_mul(spec->rotary_dim, rope_log(period)),
                    rope_mul(2, rope_log(spec->base)));
}

/* A frequency with the given share of it slowed down by `factor`. */
static inline double rope_slowed(double frequency, double share, double factor) {
    share = rope_clamp(share, 0, 1);
    return rope_mul(frequency, rope_add(rope_sub(1, share), rope_div(share, factor)));
}

static inline void rope_scale_yarn(const rope_spec *spec, double *frequencies) {
    double low = rope_clamp(rope_yarn_pair(spec, spec->scaling.beta_fast), 0, 1e9);
    double high =
        rope_clamp(rope_yarn_pair(spec, spec->scaling.beta_slow), -1e9, spec->rotary_dim - 1);
    if (!spec->scaling.no_truncate) {
        const int whole = (int)high;
        low = (int)low;
        high = whole + (whole < high);
    }
    const double length = rope_or(rope_sub(high, low), 0.001);
    for (int i = 0; i < spec->rotary_dim / 2; i++)
        frequencies[i] =
            rope_slowed(frequencies[i], rope_div(rope_sub(i, low), length), spec->scaling.factor);
}

static inline void rope_scale_llama3(const rope_spec *spec, double *frequencies) {
    const rope_scaling *s = &spec->scaling;
    const double band = rope_sub(s->high_freq_factor, s->low_freq_factor);
    const double turns_per_radian = rope_div(s->original_max_position, ROPE_TURN);
    for (int i = 0; i < spec->rotary_dim / 2; i++) {
        const double below =
            rope_sub(s->high_freq_factor, rope_mul(frequencies[i], turns_per_radian));
        if (below > 0)
            frequencies[i] =
                rope_slowed(frequencies[i], band > 0 ? rope_div(below, band) : 1, s->factor);
    }
}

static inline void rope_divide_each(double *frequencies, const double *divisors, int pairs) {
    for (int i = 0; i < pairs; i++)
        frequencies[i] = rope_div(frequencies[i], divisors[i]);
}

/* Writes rotary_dim / 2 frequencies, in radians a position. */
static inline void rope_frequencies(const rope_spec *given, double *frequencies) {
    const rope_spec spec = rope_with_defaults(given);
    const rope_scaling *s = &spec.scaling;
    const int pairs = spec.rotary_dim / 2;
    double decay = rope_div(rope_log(spec.base), pairs);
    if (pairs > 1)
        decay = rope_add(decay, rope_div(rope_log(rope_ntk_alpha(&spec)), pairs - 1));
    for (int i = 0; i < pairs; i++)
        frequencies[i] = s->frequencies ? s->frequencies[i] : rope_exp(rope_mul(-i, decay));

    if (s->type == ROPE_SCALING_LINEAR || s->type == ROPE_SCALING_PROPORTIONAL)
        for (int i = 0; i < pairs; i++)
            frequencies[i] = i < s->turning_pairs ? rope_div(frequencies[i], s->factor) : 0;
    if (s->type == ROPE_SCALING_YARN)
        rope_scale_yarn(&spec, frequencies);
    if (s->type == ROPE_SCALING_LLAMA3)
        rope_scale_llama3(&spec, frequencies);
    if (s->type == ROPE_SCALING_LONGROPE)
        rope_divide_each(frequencies,
                         spec.seq_len > s->original_max_position ? s->long_factor : s->short_factor,
                         pairs);
    if (s->divisors)
        rope_divide_each(frequencies, s->divisors, pairs);
}

static inline double rope_yarn_gain(double factor, double mscale) {
    return factor > 1 ? rope_add(1, rope_mul(rope_mul(0.1, mscale), rope_log(factor))) : 1;
}

/* The factor on cosine and sine. MLA's correction of the softmax scale is the engine's job. */
static inline double rope_gain(const rope_spec *given) {
    const rope_spec spec = rope_with_defaults(given);
    const rope_scaling *s = &spec.scaling;
    if (spec.attention_factor > 0)
        return spec.attention_factor;
    if (s->type == ROPE_SCALING_YARN && s->mscale > 0 && s->mscale_all_dim > 0)
        return rope_div(rope_yarn_gain(s->factor, s->mscale),
                        rope_yarn_gain(s->factor, s->mscale_all_dim));
    if (s->type == ROPE_SCALING_YARN)
        return rope_yarn_gain(s->factor, 1);
    if (s->type == ROPE_SCALING_LONGROPE && s->factor > 1) {
        const double growth = rope_div(rope_log(s->factor), rope_log(s->original_max_position));
        return rope_exp(rope_mul(0.5, rope_log(rope_add(1, growth))));
    }
    return 1;
}

/* Which of a token's positions rotates this pair. */
static inline int rope_pair_axis(const rope_spec *spec, int pair) {
    const int *section = spec->mrope_section;
    if (spec->pair_axes)
        return spec->pair_axes[pair];
    if (spec->mrope_interleaved)
        return pair < 3 * section[pair % 3] ? pair % 3 : 0;
    if (pair < section[0] || !(section[1] || section[2]))
        return 0;
    return pair < section[0] + section[1] ? 1 : 2;
}
