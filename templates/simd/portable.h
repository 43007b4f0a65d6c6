/* Portable C, one lane wide. It also states the contract that every wrapper file meets. */
#pragma once

#include "../common/intrinsics.h"

#include <math.h>

#define SIMD_TARGET
#define SIMD_FN static inline
#define SIMD_IS_SCALAR
#define SIMD_LANES 1 /* elsewhere, a power of two from 4 on */

typedef float simd_f32;
typedef uint32_t simd_u32;
typedef uint16_t simd_u16; /* as many lanes as the others */

static inline int simd_supported(void) { return 1; }

SIMD_FN simd_u32 simd_bits(simd_f32 v) {
    simd_u32 bits;
    memcpy(&bits, &v, sizeof bits);
    return bits;
}
SIMD_FN simd_f32 simd_floats(simd_u32 bits) {
    simd_f32 v;
    memcpy(&v, &bits, sizeof v);
    return v;
}

/* Memory: the first n lanes, at any alignment. n may be negative or beyond the lane count. No other
 * byte is touched, and the other lanes load as zero. */
SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    simd_f32 v = 0;
    if (n > 0)
        memcpy(&v, p, sizeof v);
    return v;
}
SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    simd_u16 v = 0;
    if (n > 0)
        memcpy(&v, p, sizeof v);
    return v;
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    if (n > 0)
        memcpy(p, &v, sizeof v);
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    if (n > 0)
        memcpy(p, &v, sizeof v);
}

/* Arithmetic: each rounds once, to nearest even, and is kept from the optimiser. */
SIMD_FN simd_f32 simd_barrier(simd_f32 v) {
    ROPE_BARRIER(simd_f32, v);
    return v;
}
SIMD_FN simd_f32 simd_splat(float x) { return x; }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) { return simd_barrier(a + b); }
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) { return simd_barrier(a - b); }
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) { return simd_barrier(a * b); }

/* a * b + c. Without the instruction, fmaf is slow and -ffast-math may split it. The product is
 * exact in a double, so rounding twice errs only from a sum halfway between two floats. */
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
#if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return simd_barrier(fmaf(a, b, c));
#else
    const double product = rope_mul(a, b), sum = rope_add(product, c);
    uint64_t bits = rope_bits_of(sum);
    if ((bits & 0x1fffffff) == 0x10000000) {
        const double addend = rope_sub(sum, product);
        const uint64_t error =
            rope_bits_of(rope_add(rope_sub(product, rope_sub(sum, addend)), rope_sub(c, addend)));
        if (error << 1)
            bits = (error ^ bits) >> 63 ? bits - 1 : bits + 1;
    }
    return simd_barrier((float)rope_from_bits(bits));
#endif
}
/* c - a * b */
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_fma(a, simd_barrier(simd_floats(simd_bits(b) ^ 0x80000000U)), c);
}

/* The larger, or b if that is a NaN. */
SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) { return a > b ? a : b; }

/* These two look at no more than the first 16 lanes: their largest, and a signed byte for each. */
SIMD_FN float simd_largest(simd_f32 v) { return v; }
SIMD_FN simd_u32 simd_load_bytes(const void *p) { return (uint32_t)*(const signed char *)p; }

/* Integers, which wrap round. */
SIMD_FN simd_u32 simd_isplat(uint32_t x) { return x; }
SIMD_FN simd_u32 simd_lane_numbers(void) { return 0; }
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return a + b; }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return a * b; }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return a & b; }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return a ^ b; }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) { return v << count; }
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) { return v >> count; }

/* Conversions treat integers as signed; to_int rounds towards zero. */
SIMD_FN simd_f32 simd_from_int(simd_u32 v) { return simd_barrier((float)(int32_t)v); }
SIMD_FN simd_u32 simd_to_int(simd_f32 v) { return (uint32_t)(int32_t)v; }

/* The second value where the top bit of `mask` is set, the first elsewhere. */
SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    const uint32_t all = 0 - (mask >> 31);
    return simd_floats((simd_bits(clear) & ~all) | (simd_bits(set) & all));
}

SIMD_FN simd_u16 simd_splat16(uint16_t x) { return x; }

/* Between 16-bit lanes and the upper halves of 32-bit lanes. */
SIMD_FN simd_u32 simd_widen(simd_u16 v) { return (uint32_t)v << 16; }
SIMD_FN simd_u16 simd_narrow(simd_u32 v) { return (uint16_t)(v >> 16); }

SIMD_FN simd_f32 simd_from_f16(simd_u16 v) {
    const uint32_t sign = (uint32_t)(v & 0x8000) << 16, size = v & 0x7fffU;
    if (size < 0x400) /* subnormal: a count of 2^-24 */
        return simd_floats(sign | simd_bits((float)size * simd_floats(103U << 23)));
    return simd_floats(sign | ((size << 13) + (size < 0x7c00 ? 112U << 23 : 224U << 23)));
}
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) {
    const uint32_t sign = simd_bits(v) >> 16 & 0x8000, size = simd_bits(v) & 0x7fffffff;
    if (size >= 143U << 23)
        return (uint16_t)(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (size < 113U << 23) /* subnormal: adding a half rounds at 2^-24 */
        return (uint16_t)(sign | simd_bits(simd_add(simd_floats(size), 0.5F)));
    return (uint16_t)(sign | (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13);
}

/* Shuffles of a followed by b: its even lanes, its odd lanes, and the two halves of the reverse.
 * Wrappers with more than one lane add simd_swap, which exchanges neighbours. */
SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) { return (void)b, a; }
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) { return (void)a, b; }
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) { return (void)b, a; }
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) { return (void)a, b; }

#define SIMD_HAS_TOTALS
SIMD_FN void simd_store_totals(float *totals, simd_f32 a, simd_f32 b, simd_f32 c, simd_f32 d) {
    totals[0] = a, totals[1] = b, totals[2] = c, totals[3] = d;
}
