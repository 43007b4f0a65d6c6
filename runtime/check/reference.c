#include "check/reference.h"

#include <math.h>

#ifdef __FAST_MATH__
#error "the reference must be built without fast-math"
#endif

static const real turn = 6.283185307179586476925286766559005768L;

static real unit_clamp(real x) { return fminl(fmaxl(x, 0), 1); }

real reference_turns(real base, int pair, int pairs) {
    return powl(base, -(real)pair / pairs) / turn;
}

static real scaled_base(const rope_spec *spec) {
    const rope_scaling *s = &spec->scaling;
    const real lengths =
        s->original_max_position ? (real)spec->seq_len / s->original_max_position : 1;
    real alpha = 1;
    if (s->type == ROPE_SCALING_NTK)
        alpha = s->factor;
    if (s->type == ROPE_SCALING_DYNAMIC && lengths > 1)
        alpha = s->factor * lengths - ((real)s->factor - 1);
    if (s->type == ROPE_SCALING_QWEN_DYNAMIC)
        alpha = fmaxl(1, exp2l(ceill(log2l(lengths)) + 1) - 1);
    const int width = spec->rotary_dim;
    return width > 2 ? spec->base * powl(alpha, (real)width / (width - 2)) : spec->base;
}

static real yarn_ramp(const rope_spec *spec, int pair) {
    const rope_scaling *s = &spec->scaling;
    const real scale = spec->rotary_dim / (2 * logl(spec->base));
    real low = scale * logl(s->original_max_position / (turn * s->beta_fast));
    real high = scale * logl(s->original_max_position / (turn * s->beta_slow));
    low = fmaxl(s->no_truncate ? low : floorl(low), 0);
    high = fminl(s->no_truncate ? high : ceill(high), spec->rotary_dim - 1);
    return unit_clamp((pair - low) / (high == low ? 0.001L : high - low));
}

static real scaled_turns(const rope_spec *spec, int pair, real plain) {
    const rope_scaling *s = &spec->scaling;
    const real wraps = s->original_max_position * plain;
    const real band = (real)s->high_freq_factor - s->low_freq_factor;
    real kept = 0;
    switch (s->type) {
    case ROPE_SCALING_LINEAR:
        break;
    case ROPE_SCALING_PROPORTIONAL:
        plain *= pair < s->turning_pairs;
        break;
    case ROPE_SCALING_YARN:
        kept = 1 - yarn_ramp(spec, pair);
        break;
    case ROPE_SCALING_LLAMA3:
        kept = band > 0 ? unit_clamp((wraps - s->low_freq_factor) / band)
                        : wraps >= s->low_freq_factor;
        break;
    case ROPE_SCALING_LONGROPE:
        return plain /
               (spec->seq_len > s->original_max_position ? s->long_factor : s->short_factor)[pair];
    case ROPE_SCALING_CUSTOM:
        return s->frequencies[pair] / turn;
    default:
        return plain;
    }
    return plain * (kept + (1 - kept) / s->factor);
}

static real gain(const rope_spec *spec) {
    const rope_scaling *s = &spec->scaling;
    const real growth = s->factor > 1 ? logl(s->factor) : 0;
    if (spec->attention_factor > 0)
        return spec->attention_factor;
    if (s->type == ROPE_SCALING_YARN && s->mscale > 0 && s->mscale_all_dim > 0)
        return (1 + s->mscale * growth / 10) / (1 + s->mscale_all_dim * growth / 10);
    if (s->type == ROPE_SCALING_YARN)
        return 1 + growth / 10;
    return s->type == ROPE_SCALING_LONGROPE ? sqrtl(1 + growth / logl(s->original_max_position))
                                            : 1;
}

static void deal_axes(reference *truth, const rope_spec *spec) {
    const int pairs = spec->rotary_dim / 2;
    const int *section = spec->mrope_section;
    for (int axis = 1, first = section[0]; axis < 3; first += section[axis++])
        for (int i = 0; i < section[axis]; i++) {
            const int pair = spec->mrope_interleaved ? 3 * i + axis : first + i;
            if (pair < pairs)
                truth->axis[pair] = axis;
        }
    for (int pair = 0; spec->pair_axes && pair < pairs; pair++)
        truth->axis[pair] = spec->pair_axes[pair];
}

void reference_init(reference *truth, const rope_spec *spec) {
    *truth = (reference){.gain = gain(spec)};
    const int pairs = spec->rotary_dim / 2;
    const real base = scaled_base(spec);
    for (int pair = 0; pair < pairs; pair++) {
        truth->turns[pair] = scaled_turns(spec, pair, reference_turns(base, pair, pairs));
        if (spec->scaling.divisors)
            truth->turns[pair] /= spec->scaling.divisors[pair];
    }
    deal_axes(truth, spec);
}

void reference_angle(real turns, int64_t position, real *cosine, real *sine) {
    const real whole = turns * (real)position;
    sincosl(turn * (whole - rintl(whole)), sine, cosine);
}

real reference_alibi_slope(const rope_spec *spec, int head) {
    const int power = 1 << ilogb(spec->q_heads);
    const real rank =
        head < power ? (head + 1.0L) / power : (2 * (head - power) + 1.0L) / (2 * power);
    return gain(spec) * exp2l(-spec->alibi_max_bias * rank);
}
