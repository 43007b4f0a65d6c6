/* Element-wise conversion, for callers' tables and for what a prologue does not rotate. */
#pragma once

#include "elements.h"

SIMD_FN void simd_convert_lanes(void *dst, rope_dtype dst_dtype, const void *src,
    rope_dtype src_dtype, int step, int i, int n, const float *weight, float scale) {
    const int span = step * (n - 1) + 1; /* the element after the last one may not exist */
    simd_f32 v = simd_load(src, (ptrdiff_t)step * i, src_dtype, step == 2 ? span : n);
    if (step == 2)
        v = simd_even(
            v, simd_load(src, 2 * (ptrdiff_t)i + SIMD_LANES, src_dtype, span - SIMD_LANES));
    if (weight)
        v = simd_mul(v, simd_load_f32(weight, i, n));
    v = simd_tidy_nan(simd_mul(v, simd_splat(scale)));
    if (dst_dtype == ROPE_F32)
        simd_store_f32(dst, i, v, n);
    else
        simd_store16((char *)dst + 2 * (ptrdiff_t)i,
            dst_dtype == ROPE_F16 ? simd_to_f16(v) : simd_to_bf16(v), n);
}

/* dst[i] = src[step * i] * weight[i] * scale. `step` is 1 or 2, and `weight` may be NULL. */
static inline SIMD_TARGET void simd_convert(void *dst, rope_dtype dst_dtype, const void *src,
    rope_dtype src_dtype, int step, int count, const float *weight, float scale) {
    int i = 0;
    for (; step == 1 && i + SIMD_LANES <= count; i += SIMD_LANES)
        simd_convert_lanes(dst, dst_dtype, src, src_dtype, 1, i, SIMD_LANES, weight, scale);
    for (; i < count; i += SIMD_LANES) /* whole vectors may read on into the next one's elements */
        simd_convert_lanes(dst, dst_dtype, src, src_dtype, step, i,
            rope_min(count - i, SIMD_LANES + 1), weight, scale);
}
