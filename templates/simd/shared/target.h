/* The arithmetic of every kernel, and the target's entry points. */
#pragma once

#include "angles.h"
#include "convert.h"
#include "norms.h"

/* (x, y) becomes (x cx - y sy, y cy + x sx). The factors differ only where they hold a weight. */
SIMD_FN void simd_turn(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 x_sine = simd_mul(*x, sx), y_sine = simd_mul(*y, sy);
    *x = simd_fms(*x, cx, y_sine);
    *y = simd_fma(*y, cy, x_sine);
}

static const rope_target simd_target = {simd_supported, simd_angles, simd_convert, simd_norms};
