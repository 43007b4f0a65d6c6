/* Loads and stores of n elements from index i of a row, as floats. */
#pragma once

#ifndef SIMD_LANES
#include "../portable.h"
#endif

/* The upper half of the result is v rounded to bf16. A NaN needs an empty lower half. */
SIMD_FN simd_u32 simd_round_bf16(simd_f32 v) {
    const simd_u32 is_odd = simd_and(simd_right(simd_bits(v), 16), simd_isplat(1));
    return simd_iadd(simd_iadd(simd_bits(v), simd_isplat(0x7fff)), is_odd);
}

/* Empties the lower half of a NaN that may have come from f32. */
SIMD_FN simd_f32 simd_tidy_nan(simd_f32 v) {
    const simd_u32 size = simd_and(simd_bits(v), simd_isplat(0x7fffffff));
    const simd_f32 tidy = simd_barrier(simd_floats(simd_isplat(0x7fc00000))); /* for -ffast-math */
    return simd_select(simd_iadd(size, simd_isplat(0x007fffff)), v, tidy);
}

#ifndef SIMD_HAS_BF16
SIMD_FN simd_u16 simd_to_bf16(simd_f32 v) { return simd_narrow(simd_round_bf16(v)); }
#endif

/* A word is two neighbouring bf16 in one 32-bit lane: shifts and masks take it apart. */
#ifndef SIMD_HAS_BF16_WORDS
SIMD_FN simd_u32 simd_to_bf16_words(simd_f32 even, simd_f32 odd) {
    return simd_xor(simd_right(simd_round_bf16(even), 16),
        simd_and(simd_round_bf16(odd), simd_isplat(0xffff0000)));
}
#endif

SIMD_FN simd_f32 simd_load_f32(const void *row, ptrdiff_t i, int n) {
    return simd_load32((const char *)row + 4 * i, n);
}
SIMD_FN simd_f32 simd_load_f16(const void *row, ptrdiff_t i, int n) {
    return simd_from_f16(simd_load16((const char *)row + 2 * i, n));
}
SIMD_FN simd_f32 simd_load_bf16(const void *row, ptrdiff_t i, int n) {
    return simd_floats(simd_widen(simd_load16((const char *)row + 2 * i, n)));
}
SIMD_FN void simd_load_words(
    const void *row, ptrdiff_t i, simd_f32 *even, simd_f32 *odd, int words) {
    const simd_u32 both = simd_bits(simd_barrier(simd_load32((const char *)row + 2 * i, words)));
    *even = simd_floats(simd_left(both, 16));
    *odd = simd_floats(simd_and(both, simd_isplat(0xffff0000)));
}

SIMD_FN void simd_store_f32(void *row, ptrdiff_t i, simd_f32 v, int n) {
    simd_store32((char *)row + 4 * i, v, n);
}
SIMD_FN void simd_store_f16(void *row, ptrdiff_t i, simd_f32 v, int n) {
    simd_store16((char *)row + 2 * i, simd_to_f16(v), n);
}
SIMD_FN void simd_store_bf16(void *row, ptrdiff_t i, simd_f32 v, int n) {
    simd_store16((char *)row + 2 * i, simd_to_bf16(v), n);
}
SIMD_FN void simd_store_words(void *row, ptrdiff_t i, simd_f32 even, simd_f32 odd, int words) {
    simd_store32((char *)row + 2 * i, simd_floats(simd_to_bf16_words(even, odd)), words);
}

/* One instruction rounds two vectors, and packs them one after the other. */
#ifdef SIMD_HAS_BF16_PACK2
SIMD_FN void simd_store_pack2(void *row, ptrdiff_t i, simd_f32 first, simd_f32 second) {
    simd_store32((char *)row + 2 * i, simd_floats(simd_to_bf16_pack2(first, second)), SIMD_LANES);
}
#endif

SIMD_FN simd_f32 simd_load(const void *row, ptrdiff_t i, rope_dtype dtype, int n) {
    if (dtype == ROPE_F32)
        return simd_load_f32(row, i, n);
    return dtype == ROPE_F16 ? simd_load_f16(row, i, n) : simd_load_bf16(row, i, n);
}

SIMD_FN void simd_store(void *row, ptrdiff_t i, rope_dtype dtype, simd_f32 v, int n) {
    if (dtype == ROPE_F32)
        simd_store_f32(row, i, v, n);
    else if (dtype == ROPE_F16)
        simd_store_f16(row, i, v, n);
    else
        simd_store_bf16(row, i, v, n);
}

/* Flips v's sign where the top bit of `mask` is set. */
SIMD_FN simd_f32 simd_flip(simd_f32 v, simd_u32 mask) {
    return simd_floats(simd_xor(simd_bits(v), simd_and(mask, simd_isplat(0x80000000))));
}

/* The sums of neighbours in a followed by b. */
#ifndef SIMD_HAS_FOLD
SIMD_FN simd_f32 simd_fold(simd_f32 a, simd_f32 b) {
    return simd_add(simd_even(a, b), simd_odd(a, b));
}
#endif

/* Stores the total of each vector's lanes, made by adding neighbours again and again. */
#ifndef SIMD_HAS_TOTALS
SIMD_FN void simd_store_totals(float *totals, simd_f32 a, simd_f32 b, simd_f32 c, simd_f32 d) {
    simd_f32 all = simd_fold(simd_fold(a, b), simd_fold(c, d));
    for (int lanes = SIMD_LANES; lanes > 4; lanes /= 2)
        all = simd_fold(all, all);
    simd_store32(totals, all, 4);
}
#endif

/* Loads n floats, and returns one half of them with each value twice. */
#ifndef SIMD_HAS_LOAD_TWICE
SIMD_FN simd_f32 simd_load_twice(const float *values, int half, int n) {
    const simd_f32 v = simd_load32(values, n);
    return half ? simd_zip_high(v, v) : simd_zip_low(v, v);
}
#endif

SIMD_FN simd_f32 simd_negate_odd(simd_f32 v) {
    return simd_barrier(simd_flip(v, simd_left(simd_lane_numbers(), 31)));
}

SIMD_FN void simd_unzip(simd_f32 *a, simd_f32 *b) {
    const simd_f32 even = simd_even(*a, *b);
    *b = simd_odd(*a, *b);
    *a = even;
}
SIMD_FN void simd_zip(simd_f32 *a, simd_f32 *b) {
    const simd_f32 low = simd_zip_low(*a, *b);
    *b = simd_zip_high(*a, *b);
    *a = low;
}
