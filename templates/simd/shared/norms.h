/* RMSNorm's factor for several heads at once. The order of its sum is fixed: element i goes to
 * partial sum i mod 16, and neighbouring partial sums are added four times over. */
#pragma once

#include "elements.h"

SIMD_FN simd_f32 simd_add_square(simd_f32 sum, const char *row, int i, rope_dtype dtype, int n) {
    const simd_f32 v = simd_load(row, i, dtype, n);
    return simd_fma(v, v, sum);
}

/* Four heads share the loop to hide its latency; past the last head they repeat it. */
SIMD_FN void simd_partial_sums(
    const char *rows, ptrdiff_t stride, rope_dtype dtype, int heads, int width, float *sums) {
    for (int head = 0; head < heads; head += 4) {
        const char *row0 = rows + stride * head;
        const char *row1 = rows + stride * rope_min(head + 1, heads - 1);
        const char *row2 = rows + stride * rope_min(head + 2, heads - 1);
        const char *row3 = rows + stride * rope_min(head + 3, heads - 1);
        for (int lane = 0; lane < 16; lane += SIMD_LANES) {
            const int n = 16 % SIMD_LANES ? rope_min(SIMD_LANES, 16 - lane) : SIMD_LANES;
            simd_f32 sum0 = simd_splat(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
            for (int i = lane; i + n <= width; i += 16) {
                sum0 = simd_add_square(sum0, row0, i, dtype, n);
                sum1 = simd_add_square(sum1, row1, i, dtype, n);
                sum2 = simd_add_square(sum2, row2, i, dtype, n);
                sum3 = simd_add_square(sum3, row3, i, dtype, n);
            }
            simd_store_f32(sums, 16 * head + lane, sum0, n);
            simd_store_f32(sums, 16 * head + 16 + lane, sum1, n);
            simd_store_f32(sums, 16 * head + 32 + lane, sum2, n);
            simd_store_f32(sums, 16 * head + 48 + lane, sum3, n);
        }
    }
}

/* Newton's method from a guess made of the bits: unlike a division and a square root, no compiler
 * swaps it for an estimate. */
SIMD_FN simd_f32 simd_inverse_root(simd_f32 x) {
    const simd_u32 halved = simd_xor(simd_right(simd_bits(x), 1), simd_isplat(0xffffffff));
    simd_f32 y = simd_floats(simd_iadd(halved, simd_isplat(0x5f380000)));
    for (int i = 0; i < 3; i++)
        y = simd_fma(simd_mul(y, simd_splat(-0.5F)), simd_fms(simd_mul(x, y), y, simd_splat(1)), y);
    return y;
}

/* head_scales[h] = scale / sqrt(mean square of row h + eps), for up to ROPE_MAX_NORM_HEADS rows. */
static inline SIMD_TARGET void simd_norms(const char *rows, ptrdiff_t stride, rope_dtype dtype,
    int heads, int width, float eps, float scale, float *head_scales) {
    float buffer[16 * ROPE_MAX_NORM_HEADS + ROPE_PAD];
    float *sums = rope_align(buffer);
    if (dtype == ROPE_F32)
        simd_partial_sums(rows, stride, ROPE_F32, heads, width, sums);
    else if (dtype == ROPE_F16)
        simd_partial_sums(rows, stride, ROPE_F16, heads, width, sums);
    else
        simd_partial_sums(rows, stride, ROPE_BF16, heads, width, sums);

    const int left = width % 16 % SIMD_LANES, lane = width % 16 - left; /* less than a vector */
    for (int head = 0; left && head < heads; head++) {
        const simd_f32 sum = simd_load_f32(sums, 16 * head + lane, left);
        simd_store_f32(sums, 16 * head + lane,
            simd_add_square(sum, rows + stride * head, width - left, dtype, left), left);
    }
    for (int count = 8 * heads; count >= heads; count /= 2)
        for (int i = 0; i < count; i += SIMD_LANES) {
            const simd_f32 a = simd_load_f32(sums, 2 * (ptrdiff_t)i, 2 * (count - i));
            const simd_f32 b =
                simd_load_f32(sums, 2 * (ptrdiff_t)i + SIMD_LANES, 2 * (count - i) - SIMD_LANES);
            simd_store_f32(sums, i, simd_fold(a, b), count - i);
        }
    const simd_f32 share = simd_splat((float)rope_div(1, width));
    for (int i = 0; i < heads; i += SIMD_LANES) {
        const simd_f32 mean = simd_fma(simd_load_f32(sums, i, heads - i), share, simd_splat(eps));
        simd_store_f32(
            head_scales, i, simd_mul(simd_inverse_root(mean), simd_splat(scale)), heads - i);
    }
}
