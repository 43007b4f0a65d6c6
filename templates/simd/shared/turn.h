/* The arithmetic of every kernel. */
#pragma once

#include "elements.h"

/* (x, y) becomes (x cx - y sy, y cy + x sx). The factors differ only where they hold a weight. */
SIMD_FN void simd_turn(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 a = simd_kept(*x), b = simd_kept(*y); /* or each may be loaded twice */
    *x = simd_fnma(b, sy, simd_mul(a, cx));
    *y = simd_fma(a, sx, simd_mul(b, cy));
}

/* ALiBi: score - slope * |offset| */
SIMD_FN simd_f32 simd_bias(simd_f32 score, simd_f32 slope, simd_u32 offset) {
    const simd_u32 away = simd_and(simd_bits(simd_from_int(offset)), simd_isplat(0x7fffffff));
    return simd_fnma(slope, simd_floats(away), score);
}

#ifndef SIMD_IS_SCALAR
/* The same bits for two vectors of whole pairs, given the sines with the odd ones negated. Taking
 * both through each stage together is a tenth faster on Zen 3. */
SIMD_FN void simd_turn_neighbours(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 a = simd_kept(*x), b = simd_kept(*y);
    const simd_f32 beside_a = simd_kept(simd_swap(a)), beside_b = simd_kept(simd_swap(b));
    const simd_f32 own_a = simd_mul(a, cx), own_b = simd_mul(b, cy);
    *x = simd_fnma(beside_a, sx, own_a);
    *y = simd_fnma(beside_b, sy, own_b);
}
#endif
