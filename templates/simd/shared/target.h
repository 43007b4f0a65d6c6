/* The arithmetic of every kernel, and the target's entry points. */
#pragma once

#include "angles.h"
#include "convert.h"
#include "norms.h"

/* (x, y) becomes (x cx - y sy, y cy + x sx). The factors differ only where they hold a weight. */
SIMD_FN void simd_turn(
    simd_f32 *x, simd_f32 *y, simd_f32 cx, simd_f32 sx, simd_f32 cy, simd_f32 sy) {
    const simd_f32 a = simd_kept(*x), b = simd_kept(*y); /* or each may be loaded twice */
#ifdef SIMD_FMS_NEGATES /* the same bits, and the sine is negated once for all heads */
    *x = simd_fma(a, cx, simd_mul(b, simd_negate(sy)));
#else
    *x = simd_fms(a, cx, simd_mul(b, sy));
#endif
    *y = simd_fma(b, cy, simd_mul(a, sx));
}

static const rope_target simd_target = {simd_supported, simd_angles, simd_convert, simd_norms};
