/* Copies and conversions of rows: for callers' tables, and for what a kernel does not rotate. */
#pragma once

#include "elements.h"

/* Bit for bit. Whole vectors, of which the last may overlap, save a call of memcpy for each row. */
static inline SIMD_TARGET void simd_copy(const rope_rows *given) {
    const rope_rows rows = *given;
    const ptrdiff_t bytes = rope_bytes(rows.src_dtype, rows.count);
    const ptrdiff_t last = bytes - 4 * (ptrdiff_t)SIMD_LANES;
    const char *src = rows.src;
    char *dst = rows.dst;
    for (int row = 0; row < rows.rows; row++, src += rows.src_stride, dst += rows.dst_stride) {
        if (last < 0 || SIMD_LANES == 1) {
            memcpy(dst, src, (size_t)bytes);
            continue;
        }
        for (ptrdiff_t at = 0; at < last; at += 4 * (ptrdiff_t)SIMD_LANES)
            simd_store32(dst + at, simd_barrier(simd_load32(src + at, SIMD_LANES)), SIMD_LANES);
        simd_store32(dst + last, simd_load32(src + last, SIMD_LANES), SIMD_LANES);
    }
}

SIMD_FN void simd_convert_lanes(char *dst, rope_dtype dst_dtype, const char *src,
    rope_dtype src_dtype, int step, ptrdiff_t i, int n, const float *weight, simd_f32 scale) {
    const int span = step * (n - 1) + 1; /* the element after the last one may not exist */
    simd_f32 v = simd_load(src, step * i, src_dtype, step == 2 ? span : n);
    if (step == 2)
        v = simd_even(v, simd_load(src, 2 * i + SIMD_LANES, src_dtype, span - SIMD_LANES));
    if (weight)
        v = simd_mul(v, simd_load_f32(weight, i, n));
    v = simd_mul(v, scale);
    if (dst_dtype == ROPE_F16)
        simd_store_f16(dst, i, v, n);
    else if (dst_dtype == ROPE_BF16)
        simd_store_bf16(dst, i, simd_tidy_nan(v), n);
    else
        simd_store_f32(dst, i, simd_tidy_nan(v), n);
}

/* dst[i] = src[step * i] * weight[i] * the row's scale. */
static inline SIMD_TARGET void simd_convert(const rope_rows *given) {
    const rope_rows rows = *given;
    const char *src = rows.src;
    char *dst = rows.dst;
    for (int row = 0; row < rows.rows; row++, src += rows.src_stride, dst += rows.dst_stride) {
        const simd_f32 scale = simd_splat(rows.scales ? rows.scales[row] : rows.scale);
        int i = 0;
        for (; rows.step == 1 && i + SIMD_LANES <= rows.count; i += SIMD_LANES)
            simd_convert_lanes(
                dst, rows.dst_dtype, src, rows.src_dtype, 1, i, SIMD_LANES, rows.weight, scale);
        for (; i < rows.count; i += SIMD_LANES) /* only the last vector must stop at its end */
            simd_convert_lanes(dst, rows.dst_dtype, src, rows.src_dtype, rows.step, i,
                rope_min(rows.count - i, SIMD_LANES + 1), rows.weight, scale);
    }
}
