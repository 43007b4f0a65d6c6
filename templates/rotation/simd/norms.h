/* RMSNorm's factor for several heads at once. The order of its sum is fixed: element i goes to
 * partial sum i mod 16, and neighbouring partial sums are added four times over. */
#pragma once

#include "../../simd/shared/elements.h"
#include "../job.h"

/* [p][h] is the total of head h's vector number p of partial sums. Totals are stored in fours. */
typedef float simd_sums[16][ROPE_MAX_NORM_HEADS + 3];

SIMD_FN int simd_sums_per_vector(void) { return SIMD_LANES < 16 ? SIMD_LANES : 16; }

/* Words widen faster, and give the even and the odd partial sums, which are neighbours. */
SIMD_FN int simd_sums_words(rope_dtype dtype) { return dtype == ROPE_BF16 && SIMD_LANES < 16; }

/* Adds squares to two vectors of partial sums, or to one if that holds them all. */
SIMD_FN void simd_add_squares(
    simd_f32 *low, simd_f32 *high, const char *row, ptrdiff_t i, rope_dtype dtype) {
    simd_f32 x, y;
    if (simd_sums_words(dtype)) {
        simd_load_words(row, i, &x, &y, SIMD_LANES);
    } else {
        x = simd_load(row, i, dtype, simd_sums_per_vector());
        y = SIMD_LANES < 16 ? simd_load(row, i + SIMD_LANES, dtype, SIMD_LANES) : x;
    }
    *low = simd_fma(x, x, *low);
    if (SIMD_LANES < 16)
        *high = simd_fma(y, y, *high);
}

/* Four heads share a loop to hide its latency. Their width is a multiple of 16. */
SIMD_FN void simd_sum_fours(
    const char *rows, ptrdiff_t stride, rope_dtype dtype, int heads, int width, simd_sums sums) {
    const simd_f32 zero = simd_splat(0);
    for (int head = 0; head < heads; head += 4, rows += 4 * stride)
        for (ptrdiff_t part = 0; part * SIMD_LANES < 16; part += 2) {
            simd_f32 a = zero, b = zero, c = zero, d = zero, e = zero, f = zero, g = zero, h = zero;
            for (ptrdiff_t i = part * SIMD_LANES; i < width; i += 16) {
                simd_add_squares(&a, &e, rows, i, dtype);
                simd_add_squares(&b, &f, rows + stride, i, dtype);
                simd_add_squares(&c, &g, rows + 2 * stride, i, dtype);
                simd_add_squares(&d, &h, rows + 3 * stride, i, dtype);
            }
            if (simd_sums_words(dtype)) {
                simd_store_totals(&sums[part][head], simd_add(a, e), simd_add(b, f), simd_add(c, g),
                    simd_add(d, h));
                memset(&sums[part + 1][head], 0, 4 * sizeof(float));
                continue;
            }
            simd_store_totals(&sums[part][head], a, b, c, d);
            if (SIMD_LANES < 16)
                simd_store_totals(&sums[part + 1][head], e, f, g, h);
        }
}

/* One head of any width. */
static ROPE_NOINLINE SIMD_TARGET void simd_sum_one(
    const char *row, rope_dtype dtype, int head, int width, simd_sums sums) {
    for (int part = 0; part * SIMD_LANES < 16; part++) {
        simd_f32 sum = simd_splat(0);
        for (int i = part * SIMD_LANES; i < width; i += 16) {
            const simd_f32 x = simd_load(row, i, dtype, rope_min(width - i, 16));
            sum = simd_fma(x, x, sum);
        }
        simd_store_totals(&sums[part][head], sum, sum, sum, sum);
    }
}

/* Newton's method from a guess made of the bits: unlike a division and a square root, no compiler
 * swaps it for an estimate. */
SIMD_FN simd_f32 simd_inverse_root(simd_f32 x) {
    const simd_u32 halved = simd_xor(simd_right(simd_bits(x), 1), simd_isplat(0xffffffff));
    simd_f32 y = simd_floats(simd_iadd(halved, simd_isplat(0x5f380000)));
    for (int i = 0; i < 3; i++)
        y = simd_fma(simd_mul(y, simd_splat(0.5F)), simd_fnma(simd_mul(x, y), y, simd_splat(1)), y);
    return y;
}

/* head_scales[h] = scale / sqrt(mean square of row h + eps), for up to ROPE_MAX_NORM_HEADS rows. */
static inline SIMD_TARGET void simd_norms(const char *rows, ptrdiff_t stride, rope_dtype dtype,
    int heads, int width, float eps, float scale, float *head_scales) {
    const int parts = 16 / simd_sums_per_vector();
    /* Without vectors, the faster loops would not repay their code. */
    const int fours = SIMD_LANES == 1 || width % 16 ? 0 : heads & -4;
    simd_sums sums;
    if (dtype == ROPE_F32)
        simd_sum_fours(rows, stride, ROPE_F32, fours, width, sums);
    else if (dtype == ROPE_F16)
        simd_sum_fours(rows, stride, ROPE_F16, fours, width, sums);
    else
        simd_sum_fours(rows, stride, ROPE_BF16, fours, width, sums);
    for (int head = fours; head < heads; head++)
        simd_sum_one(rows + head * stride, dtype, head, width, sums);

    const simd_f32 share = simd_splat((float)rope_div(1, width));
    for (int head = 0; head < heads; head += SIMD_LANES) {
        const int left = rope_min(heads - head, SIMD_LANES);
        for (int apart = 1; apart < parts; apart *= 2)
            for (int part = 0; part < parts; part += 2 * apart) {
                const simd_f32 sum = simd_add(simd_load_f32(sums[part], head, left),
                    simd_load_f32(sums[part + apart], head, left));
                simd_store_f32(sums[part], head, sum, left);
            }
        const simd_f32 mean = simd_fma(simd_load_f32(sums[0], head, left), share, simd_splat(eps));
        simd_store_f32(
            head_scales, head, simd_mul(simd_inverse_root(mean), simd_splat(scale)), left);
    }
}
