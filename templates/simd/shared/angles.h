/* Cosine and sine of position times frequency, exact at any position. */
#pragma once

#include "elements.h"

/* `phase` counts 2^-32 turns. Its top bits pick the quadrant, and polynomials from
 * scripts/fit_sincos.py cover the eighth of a turn on either side. Over all 2^32 phases, both
 * results are within ROPE_SINCOS_ERROR of the truth. */
SIMD_FN void simd_sincos(simd_u32 phase, simd_f32 *cosine, simd_f32 *sine) {
    const simd_f32 x = simd_mul(simd_from_int(simd_left(phase, 2)), simd_splat(3.6572952e-10F));
    const simd_f32 square = simd_mul(x, x);
    simd_f32 s = simd_fma(square, simd_splat(-0.000194961351F), simd_splat(0.00833198335F));
    simd_f32 c = simd_fma(square, simd_splat(2.44306611e-05F), simd_splat(-0.00138873013F));
    s = simd_fma(s, square, simd_splat(-0.166666508F));
    c = simd_fma(c, square, simd_splat(0.0416666456F));
    s = simd_fma(s, simd_mul(x, square), x);
    c = simd_fma(simd_fma(c, square, simd_splat(-0.5F)), square, simd_splat(1));

    const simd_u32 quadrant = simd_iadd(phase, simd_isplat(1U << 29));
    const simd_u32 is_odd = simd_left(quadrant, 1);
    *cosine = simd_flip(simd_select(is_odd, c, s), simd_xor(quadrant, is_odd));
    *sine = simd_flip(simd_select(is_odd, s, c), quadrant);
}

/* The integer product wraps round at a whole turn, which is the range reduction. */
SIMD_FN simd_u32 simd_phase(const rope_plan *plan, int pair, int n, simd_u32 position) {
    const simd_f32 fraction =
        simd_mul(simd_from_int(position), simd_load_f32(plan->fraction, pair, n));
    return simd_iadd(
        simd_imul(position, simd_bits(simd_load_f32(plan->whole, pair, n))), simd_to_int(fraction));
}

SIMD_FN simd_f32 simd_splat_position(const int32_t *positions, int axis, int axes) {
    return simd_floats(simd_isplat((uint32_t)positions[axis < axes ? axis : 0]));
}

/* Each lane's own axis's position. */
SIMD_FN simd_u32 simd_pick_position(
    const rope_plan *plan, int pair, int n, const int32_t *positions, int axes) {
    if (axes == 1)
        return simd_isplat((uint32_t)positions[0]);
    const simd_u32 axis = simd_bits(simd_load_f32(plan->axis, pair, n));
    const simd_u32 is_odd = simd_left(axis, 31);
    return simd_bits(simd_select(simd_left(axis, 30),
        simd_select(is_odd, simd_splat_position(positions, 0, axes),
            simd_splat_position(positions, 1, axes)),
        simd_select(is_odd, simd_splat_position(positions, 2, axes),
            simd_splat_position(positions, 3, axes))));
}

/* For each token, writes rope_padded(pairs) cosines and then as many sines. `positions` is
 * [token, axis]. */
static inline SIMD_TARGET void simd_angles(const rope_plan *plan, int pairs,
    const int32_t *positions, int axes, int tokens, float cos_gain, float sin_gain, float *rows) {
    const int padded = rope_padded(pairs);
    for (int token = 0; token < tokens; token++, positions += axes, rows += 2 * (ptrdiff_t)padded)
        for (int pair = 0; pair < pairs; pair += SIMD_LANES) {
            const int n = ROPE_PAD % SIMD_LANES ? padded - pair : SIMD_LANES;
            simd_f32 cosine, sine;
            simd_sincos(
                simd_phase(plan, pair, n, simd_pick_position(plan, pair, n, positions, axes)),
                &cosine, &sine);
            simd_store_f32(rows, pair, simd_mul(cosine, simd_splat(cos_gain)), n);
            simd_store_f32(rows, padded + pair, simd_mul(sine, simd_splat(sin_gain)), n);
        }
}
