/* The arithmetic of every kernel. */
#pragma once

#include "../../simd/shared/elements.h"

/* (x, y) becomes (x cx - y sy, y cy + x sx). The factors differ only where they hold a weight. */
SIMD_FN void simd_rotate(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 a = simd_barrier(*x), b = simd_barrier(*y); /* or each may be loaded twice */
    *x = simd_fnma(b, sy, simd_mul(a, cx));
    *y = simd_fma(a, sx, simd_mul(b, cy));
}

#ifndef SIMD_IS_SCALAR
/* The same bits for two vectors of whole pairs, given the sines with the odd ones negated. Taking
 * both through each stage together is a tenth faster on Zen 3. */
SIMD_FN void simd_rotate_neighbours(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 a = simd_barrier(*x), b = simd_barrier(*y);
    const simd_f32 beside_a = simd_barrier(simd_swap(a)), beside_b = simd_barrier(simd_swap(b));
    const simd_f32 own_a = simd_mul(a, cx), own_b = simd_mul(b, cy);
    *x = simd_fnma(beside_a, sx, own_a);
    *y = simd_fnma(beside_b, sy, own_b);
}
#endif
