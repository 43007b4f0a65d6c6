/* The arithmetic of every kernel, and the target's entry points. */
#pragma once

#include "angles.h"
#include "convert.h"
#include "norms.h"

/* (x, y) becomes (x cx - y sy, y cy + x sx). The factors differ only where they hold a weight. */
SIMD_FN void simd_turn(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 a = simd_kept(*x), b = simd_kept(*y); /* or each may be loaded twice */
    *x = simd_fnma(b, sy, simd_mul(a, cx));
    *y = simd_fma(a, sx, simd_mul(b, cy));
}

static const rope_target simd_target = {simd_supported, simd_angles, simd_convert, simd_norms};
