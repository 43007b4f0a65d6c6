/* The softmax, in base 2. A row's running maximum is an integer, so rescaling is exact. */
#pragma once

#include "packing.h"

#define SIMD_HEADROOM 8 /* a score may pass the running maximum by this much before that moves */

/* Splits x, or ROPE_LEAST_POWER if that is more, into an integer n and a fraction. Gives 2^(n -
 * 27), whose exponent field is 0 at the least power. */
SIMD_FN simd_f32 simd_split_power(simd_f32 x, simd_f32 *fraction) {
    const simd_f32 rounder = simd_splat(12582912 - ROPE_LEAST_POWER); /* from 1.5 * 2^23 */
    x = simd_max(simd_splat(ROPE_LEAST_POWER), x);
    const simd_f32 rounded = simd_add(x, rounder);
    *fraction = simd_sub(x, simd_sub(rounded, rounder));
    return simd_floats(simd_left(simd_bits(rounded), 23));
}

/* 2^27 * (2^f - 1) / f for |f| <= 1/2, by Taylor's series. `last` is the term in f^5. */
SIMD_FN simd_f32 simd_power_series(simd_f32 f, simd_f32 last) {
    simd_f32 sum = simd_fma(last, f, simd_splat(134217728 * 1.3333558e-3F));
    sum = simd_fma(sum, f, simd_splat(134217728 * 9.6181291e-3F));
    sum = simd_fma(sum, f, simd_splat(134217728 * 5.5504109e-2F));
    sum = simd_fma(sum, f, simd_splat(134217728 * 0.24022651F));
    return simd_fma(sum, f, simd_splat(134217728 * 0.69314718F));
}

/* 2^x, within 3e-7 of its size. */
SIMD_FN simd_f32 simd_exp2(simd_f32 x) {
    simd_f32 f;
    const simd_f32 power = simd_split_power(x, &f);
    const simd_f32 series = simd_power_series(f, simd_splat(134217728 * 1.5403530e-4F));
    return simd_mul(simd_fma(series, f, simd_splat(134217728)), power);
}

SIMD_FN simd_f32 simd_abs(simd_f32 x) { return simd_flip(x, simd_bits(x)); }

/* tanh |x| is -e / (2 + e), where e = exp(-2|x|) - 1. Newton's method stands in for the division,
 * which a compiler may swap for an estimate. */
SIMD_FN simd_f32 simd_tanh(simd_f32 x) {
    simd_f32 f;
    const simd_f32 power = simd_split_power(simd_mul(simd_abs(x), simd_splat(-2.8853901F)), &f);
    const simd_f32 last =
        simd_fma(f, simd_splat(134217728 * 1.5252734e-5F), simd_splat(134217728 * 1.5403530e-4F));
    const simd_f32 minus_e = simd_fnma(simd_mul(simd_power_series(f, last), f), power,
        simd_fnma(power, simd_splat(134217728), simd_splat(1)));
    const simd_f32 divisor = simd_sub(simd_splat(2), minus_e);
    simd_f32 inverse = simd_fnma(divisor, simd_splat(0.47058824F), simd_splat(1.4117647F));
    for (int i = 0; i < 3; i++)
        inverse = simd_fma(inverse, simd_fnma(divisor, inverse, simd_splat(1)), inverse);
    return simd_flip(simd_mul(minus_e, inverse), simd_bits(x));
}

/* Adds a row's biases, and gives the cells that it does not see a score of -infinity. */
static ROPE_NOINLINE SIMD_TARGET void simd_mask_row(
    const rope_softmax *job, const rope_visibility *visible, float *scores) {
    static const uint32_t to_top[16] = {1U << 31, 1 << 30, 1 << 29, 1 << 28, 1 << 27, 1 << 26,
        1 << 25, 1 << 24, 1 << 23, 1 << 22, 1 << 21, 1 << 20, 1 << 19, 1 << 18, 1 << 17, 1 << 16};
    const simd_u32 shifts = simd_bits(simd_load32(to_top, SIMD_WIDTH));
    const simd_f32 hidden = simd_barrier(simd_floats(simd_isplat(0xff800000)));
    float bias[ROPE_BLOCK_CELLS];
    if (visible->bias) {
        const rope_row_list list = {&visible->bias, 0, 1, job->bias_count, job->bias_dtype};
        simd_unpack(&list, bias, 0);
    }
    for (int i = job->from; i < job->to; i += SIMD_WIDTH) {
        const simd_u32 offset =
            simd_iadd(simd_lane_numbers(), simd_isplat(visible->distance + (uint32_t)i));
        const simd_u32 seen = simd_imul(simd_isplat((uint32_t)(visible->cells >> i)), shifts);
        simd_f32 score = simd_get(scores + i);
        if (visible->bias)
            score = simd_fma(simd_get(bias + i), simd_splat(visible->bias_factor), score);
        score = simd_fnma(simd_abs(simd_from_int(offset)), simd_splat(visible->slope), score);
        simd_set(scores + i, simd_select(seen, hidden, score));
    }
}

/* Multiplies a state's values and sums by 2^(its maximum - `maximum`). Adding zero keeps the sign
 * of a zero from depending on the hidden cells that follow. */
SIMD_FN void simd_rescale(float *state, int width, float maximum) {
    const int count = rope_state_maximum(width);
    const simd_f32 factor = simd_splat(rope_power_of_two(state[count], maximum));
    for (int i = 0; i < count; i += SIMD_WIDTH)
        simd_set(state + i, simd_fma(simd_get(state + i), factor, simd_splat(0)));
    state[count] = maximum;
}

SIMD_FN void simd_weigh_row(float *scores, int from, int to, float *state, int width) {
    float *sums = state + width, *maximum = state + rope_state_maximum(width);
    simd_f32 most = simd_get(scores + from);
    for (int i = from + SIMD_WIDTH; i < to; i += SIMD_WIDTH)
        most = simd_max(most, simd_get(scores + i));
    const float largest = simd_largest(most);
    if (rope_sub(largest, *maximum) > SIMD_HEADROOM) {
        if (rope_float_bits(maximum) == ROPE_NO_MAXIMUM)
            *maximum = rope_truncate(largest);
        else
            simd_rescale(state, width, rope_truncate(largest));
    }
    const simd_f32 offset = simd_splat(*maximum);
    for (ptrdiff_t i = from; i < to; i += ROPE_PARTIAL_SUMS) {
        SIMD_UNROLL
        for (ptrdiff_t part = 0; part < ROPE_PARTIAL_SUMS; part += SIMD_WIDTH) {
            const simd_f32 weight = simd_exp2(simd_sub(simd_get(scores + i + part), offset));
            simd_set(scores + i + part, weight);
            simd_set(sums + part, simd_add(simd_get(sums + part), weight));
        }
    }
}

static inline SIMD_TARGET void simd_softmax(const rope_softmax *given) {
    const rope_softmax job = *given;
    for (ptrdiff_t row = 0; rope_float_bits(&job.softcap) && row < job.rows; row++)
        for (int i = job.from; i < job.to; i += SIMD_WIDTH) {
            float *scores = job.scores + row * ROPE_BLOCK_CELLS + i;
            simd_set(scores, simd_mul(simd_tanh(simd_get(scores)), simd_splat(job.softcap)));
        }
    for (ptrdiff_t row = 0; job.visible && row < job.rows; row++) {
        const rope_visibility *visible = &job.visible[row];
        if (~visible->cells || visible->bias || rope_float_bits(&visible->slope))
            simd_mask_row(given, visible, job.scores + row * ROPE_BLOCK_CELLS);
    }
    for (ptrdiff_t row = 0; row < job.rows; row++)
        simd_weigh_row(job.scores + row * ROPE_BLOCK_CELLS, job.from, job.to,
            job.states + row * rope_state_pitch(job.width), job.width);
}

/* Adds to each row's state that of the same row over later cells. */
static inline SIMD_TARGET void simd_merge(float *states, const float *later, int rows, int width) {
    const int count = rope_state_maximum(width);
    for (; rows > 0; rows--, states += rope_state_pitch(width), later += rope_state_pitch(width)) {
        const float maximum = states[count] > later[count] ? states[count] : later[count];
        const simd_f32 own = simd_splat(rope_power_of_two(states[count], maximum));
        const simd_f32 other = simd_splat(rope_power_of_two(later[count], maximum));
        for (int i = 0; i < count; i += SIMD_WIDTH) {
            const simd_f32 rest = simd_fma(simd_get(later + i), other, simd_splat(0));
            simd_set(states + i, simd_fma(simd_get(states + i), own, rest));
        }
        states[count] = maximum;
    }
}

/* sums += factor * row */
static inline SIMD_TARGET void simd_accumulate(
    float *sums, float factor, const float *row, int width) {
    for (int i = 0; i < width; i += SIMD_WIDTH)
        simd_set(sums + i, simd_fma(simd_get(row + i), simd_splat(factor), simd_get(sums + i)));
}
