/* Cosine and sine of position times frequency, exact at any position. A phase counts 2^-32 turns:
 * its top bits pick the quadrant, and a polynomial covers the eighth of a turn on either side. */
#pragma once

#include "../../simd/shared/elements.h"
#include "../job.h"

/* The integer product wraps round at a whole turn, which is the range reduction. */
SIMD_FN simd_u32 simd_phase(const rope_rotation *plan, int pair, int n, simd_u32 position) {
    const simd_u32 whole = simd_bits(simd_load_f32(plan->whole, pair, n));
    const simd_f32 fraction =
        simd_mul(simd_from_int(position), simd_load_f32(plan->fraction, pair, n));
    return simd_iadd(simd_imul(position, whole), simd_to_int(fraction));
}

/* Radians from the nearest quarter turn. */
SIMD_FN simd_f32 simd_remainder(simd_u32 phase) {
    return simd_mul(simd_from_int(simd_left(phase, 2)), simd_splat(3.6572953e-10F));
}

/* Over all 2^32 phases, both results are within ROPE_SINCOS_ERROR. `sine_sign` is 0 or 2^31. */
SIMD_FN void simd_sincos(const rope_series *series, simd_u32 phase, simd_f32 x, uint32_t sine_sign,
    simd_f32 *cosine, simd_f32 *sine) {
    const simd_f32 square = simd_mul(x, x);
    simd_f32 s = simd_fma(square, simd_splat(series->sine[3]), simd_splat(series->sine[2]));
    simd_f32 c = simd_fma(square, simd_splat(series->cosine[4]), simd_splat(series->cosine[3]));
    s = simd_fma(s, square, simd_splat(series->sine[1]));
    c = simd_fma(c, square, simd_splat(series->cosine[2]));
    s = simd_fma(s, square, simd_splat(series->sine[0]));
    c = simd_fma(c, square, simd_splat(series->cosine[1]));
    s = simd_mul(s, x);
    c = simd_fma(c, square, simd_splat(series->cosine[0]));

    const simd_u32 quadrant = simd_iadd(phase, simd_isplat((1U << 29) + sine_sign));
    const simd_u32 is_odd = simd_left(quadrant, 1);
    *cosine = simd_flip(simd_select(is_odd, c, s), simd_iadd(phase, simd_isplat(3U << 29)));
    *sine = simd_flip(simd_select(is_odd, s, c), quadrant);
}

SIMD_FN simd_f32 simd_splat_position(const int32_t *positions, int axis, int axes) {
    return simd_floats(simd_isplat((uint32_t)positions[axis < axes ? axis : 0]));
}

/* Leaves a pair's remainder and phase where its cosine and sine will be. */
SIMD_FN void simd_reduce(
    const rope_rotation *plan, int pair, int padded, simd_u32 position, float *row) {
    const int n = ROPE_PAD % SIMD_LANES ? padded - pair : SIMD_LANES;
    const simd_u32 phase = simd_phase(plan, pair, n, position);
    simd_store_f32(row, pair, simd_remainder(phase), n);
    simd_store_f32(row, padded + pair, simd_floats(phase), n);
}

/* M-RoPE: each lane takes the position of its own axis. */
static ROPE_NOINLINE SIMD_TARGET void simd_reduce_axes(
    const rope_rotation *plan, int pairs, const int32_t *positions, int axes, float *row) {
    const simd_f32 p0 = simd_splat_position(positions, 0, axes),
                   p1 = simd_splat_position(positions, 1, axes);
    const simd_f32 p2 = simd_splat_position(positions, 2, axes),
                   p3 = simd_splat_position(positions, 3, axes);
    for (int pair = 0; pair < pairs; pair += SIMD_LANES) {
        const int n = ROPE_PAD % SIMD_LANES ? pairs - pair : SIMD_LANES;
        const simd_u32 axis = simd_bits(simd_load_f32(plan->axis, pair, n)),
                       is_odd = simd_left(axis, 31);
        const simd_f32 position = simd_select(
            simd_left(axis, 30), simd_select(is_odd, p0, p1), simd_select(is_odd, p2, p3));
        simd_reduce(plan, pair, rope_padded(pairs), simd_bits(position), row);
    }
}

/* For each token, writes rope_padded(pairs) cosines and then as many sines. `positions` is
 * [token, axis]. Two passes keep the chains of dependent instructions short enough to overlap. */
ROPE_KERNEL SIMD_TARGET void simd_angles(const rope_rotation *plan, const rope_series *given,
    int pairs, const int32_t *positions, int axes, int tokens, int inverse, float *rows) {
    const ptrdiff_t padded = rope_padded(pairs);
    for (ptrdiff_t token = 0; axes > 1 && token < tokens; token++)
        simd_reduce_axes(plan, pairs, positions + token * axes, axes, rows + 2 * padded * token);
    for (ptrdiff_t token = 0; axes == 1 && token < tokens; token++) {
        const simd_u32 position = simd_isplat((uint32_t)positions[token]);
        for (int pair = 0; pair < pairs; pair += SIMD_LANES)
            simd_reduce(plan, pair, (int)padded, position, rows + 2 * padded * token);
    }
    const rope_series series = *given;
    for (; tokens > 0; tokens--, rows += 2 * padded)
        for (int pair = 0; pair < pairs; pair += SIMD_LANES) {
            const int n = ROPE_PAD % SIMD_LANES ? (int)padded - pair : SIMD_LANES;
            simd_f32 cosine, sine;
            simd_sincos(&series, simd_bits(simd_load_f32(rows, padded + pair, n)),
                simd_load_f32(rows, pair, n), inverse ? 1U << 31 : 0, &cosine, &sine);
            simd_store_f32(rows, pair, cosine, n);
            simd_store_f32(rows, padded + pair, sine, n);
        }
}
