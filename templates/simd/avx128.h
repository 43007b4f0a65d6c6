/* x86, 128 bits: AVX with FMA and F16C. */
#pragma once

#include "../common/x86.h"

#define SIMD_TARGET __attribute__((target("avx,fma,f16c")))
#define SIMD_FN ROPE_INLINE SIMD_TARGET
#define SIMD_LANES 4

typedef __m128 simd_f32;
typedef __m128i simd_u32;
typedef __m128i simd_u16; /* the low half */

static inline int simd_supported(void) {
    return rope_x86_has_fma_and_f16c() && __builtin_cpu_supports("avx");
}

SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    return n >= 4 ? _mm_loadu_ps((const float *)p) : _mm_castsi128_ps(rope_x86_read(p, 4 * n, 0));
}
SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    return n >= 4 ? _mm_loadl_epi64((const __m128i *)p) : rope_x86_read(p, 2 * n, 0);
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    if (n >= 4)
        _mm_storeu_ps((float *)p, v);
    else
        rope_x86_write(p, 4 * n, 0, _mm_castps_si128(v));
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    if (n >= 4)
        _mm_storel_epi64((__m128i *)p, v);
    else
        rope_x86_write(p, 2 * n, 0, v);
}

SIMD_FN simd_f32 simd_barrier(simd_f32 v) {
    ROPE_BARRIER(simd_f32, v);
    return v;
}
SIMD_FN simd_f32 simd_splat(float x) { return _mm_set1_ps(x); }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) { return simd_barrier(_mm_add_ps(a, b)); }
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) { return simd_barrier(_mm_sub_ps(a, b)); }
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) { return simd_barrier(_mm_mul_ps(a, b)); }
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(_mm_fmadd_ps(a, b, c));
}
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(_mm_fnmadd_ps(a, b, c));
}

SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) { return _mm_max_ps(a, b); }
SIMD_FN float simd_largest(simd_f32 v) { return rope_x86_largest(v); }
SIMD_FN simd_u32 simd_load_bytes(const void *p) {
    return _mm_cvtepi8_epi32(rope_x86_read(p, 4, 0));
}

SIMD_FN simd_u32 simd_bits(simd_f32 v) { return _mm_castps_si128(v); }
SIMD_FN simd_f32 simd_floats(simd_u32 bits) { return _mm_castsi128_ps(bits); }
SIMD_FN simd_u32 simd_isplat(uint32_t x) { return _mm_set1_epi32((int32_t)x); }
SIMD_FN simd_u32 simd_lane_numbers(void) { return _mm_setr_epi32(0, 1, 2, 3); }
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return _mm_add_epi32(a, b); }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return _mm_mullo_epi32(a, b); }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return _mm_and_si128(a, b); }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return _mm_xor_si128(a, b); }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) { return _mm_slli_epi32(v, count); }
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) { return _mm_srli_epi32(v, count); }
SIMD_FN simd_f32 simd_from_int(simd_u32 v) { return _mm_cvtepi32_ps(v); }
SIMD_FN simd_u32 simd_to_int(simd_f32 v) { return _mm_cvttps_epi32(v); }
SIMD_FN simd_f32 simd_from_f16(simd_u16 v) { return _mm_cvtph_ps(v); }
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) { return _mm_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT); }
SIMD_FN simd_f32 simd_swap(simd_f32 v) { return _mm_permute_ps(v, 0xb1); }

SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    return _mm_blendv_ps(clear, set, simd_floats(mask));
}
SIMD_FN simd_u16 simd_splat16(uint16_t x) { return _mm_set1_epi16((int16_t)x); }
SIMD_FN simd_u32 simd_widen(simd_u16 v) { return _mm_unpacklo_epi16(_mm_setzero_si128(), v); }
SIMD_FN simd_u16 simd_narrow(simd_u32 v) {
    return _mm_shuffle_epi8(v, _mm_set1_epi64x(0x0f0e0b0a07060302));
}

SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) { return _mm_shuffle_ps(a, b, 0x88); }
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) { return _mm_shuffle_ps(a, b, 0xdd); }
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) { return _mm_unpacklo_ps(a, b); }
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) { return _mm_unpackhi_ps(a, b); }
