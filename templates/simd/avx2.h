/* x86, 256 bits: AVX2 with FMA and F16C. */
#pragma once

#include "../common/x86.h"

#define SIMD_TARGET __attribute__((target("avx2,fma,f16c")))
#define SIMD_FN ROPE_INLINE SIMD_TARGET
#define SIMD_LANES 8

typedef __m256 simd_f32;
typedef __m256i simd_u32;
typedef __m128i simd_u16;

static inline int simd_supported(void) {
    return rope_x86_has_fma_and_f16c() && __builtin_cpu_supports("avx2");
}

/* In pieces, since AVX2's masked stores are slow on AMD cores. The commonest ends of rows are
 * spelled out; the others share one copy of the code unless their length is a constant. */
static inline SIMD_TARGET simd_f32 simd_load_part(const void *p, int bytes) {
    const __m256i low = _mm256_castsi128_si256(rope_x86_read(p, bytes, 0));
    return _mm256_castsi256_ps(_mm256_inserti128_si256(low, rope_x86_read(p, bytes, 16), 1));
}
static inline SIMD_TARGET void simd_store_part(void *p, simd_u32 v, int bytes) {
    rope_x86_write(p, bytes, 0, _mm256_castsi256_si128(v));
    rope_x86_write(p, bytes, 16, _mm256_extracti128_si256(v, 1));
}
static ROPE_NOINLINE SIMD_TARGET simd_f32 simd_load_any(const void *p, int bytes) {
    return simd_load_part(p, bytes);
}
static ROPE_NOINLINE SIMD_TARGET void simd_store_any(void *p, simd_u32 v, int bytes) {
    simd_store_part(p, v, bytes);
}

static inline SIMD_TARGET simd_f32 simd_load_end(const void *p, int bytes) {
    if (bytes == 16)
        return _mm256_insertf128_ps(_mm256_setzero_ps(), _mm_loadu_ps((const float *)p), 0);
    if (bytes <= 0)
        return _mm256_setzero_ps();
    return __builtin_constant_p(bytes) ? simd_load_part(p, bytes) : simd_load_any(p, bytes);
}
static inline SIMD_TARGET void simd_store_end(void *p, simd_u32 v, int bytes) {
    if (bytes == 16)
        _mm_storeu_si128((__m128i *)p, _mm256_castsi256_si128(v));
    else if (bytes > 0 && __builtin_constant_p(bytes))
        simd_store_part(p, v, bytes);
    else if (bytes > 0)
        simd_store_any(p, v, bytes);
}

SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    return n >= 8 ? _mm256_loadu_ps((const float *)p) : simd_load_end(p, 4 * n);
}
SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    return n >= 8 ? _mm_loadu_si128((const __m128i *)p) : rope_x86_read(p, 2 * n, 0);
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    if (n >= 8)
        _mm256_storeu_ps((float *)p, v);
    else
        simd_store_end(p, _mm256_castps_si256(v), 4 * n);
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    if (n >= 8)
        _mm_storeu_si128((__m128i *)p, v);
    else
        rope_x86_write(p, 2 * n, 0, v);
}

SIMD_FN simd_f32 simd_barrier(simd_f32 v) {
    ROPE_BARRIER(simd_f32, v);
    return v;
}
SIMD_FN simd_f32 simd_splat(float x) { return _mm256_set1_ps(x); }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) { return simd_barrier(_mm256_add_ps(a, b)); }
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) { return simd_barrier(_mm256_sub_ps(a, b)); }
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) { return simd_barrier(_mm256_mul_ps(a, b)); }
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(_mm256_fmadd_ps(a, b, c));
}
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(_mm256_fnmadd_ps(a, b, c));
}

SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) { return _mm256_max_ps(a, b); }
SIMD_FN float simd_largest(simd_f32 v) {
    return rope_x86_largest(_mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1)));
}
SIMD_FN simd_u32 simd_load_bytes(const void *p) {
    return _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)p));
}

SIMD_FN simd_u32 simd_bits(simd_f32 v) { return _mm256_castps_si256(v); }
SIMD_FN simd_f32 simd_floats(simd_u32 bits) { return _mm256_castsi256_ps(bits); }
SIMD_FN simd_u32 simd_isplat(uint32_t x) { return _mm256_set1_epi32((int32_t)x); }
SIMD_FN simd_u32 simd_lane_numbers(void) { return _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7); }
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return _mm256_add_epi32(a, b); }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return _mm256_mullo_epi32(a, b); }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return _mm256_and_si256(a, b); }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return _mm256_xor_si256(a, b); }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) { return _mm256_slli_epi32(v, count); }
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) { return _mm256_srli_epi32(v, count); }
SIMD_FN simd_f32 simd_from_int(simd_u32 v) { return _mm256_cvtepi32_ps(v); }
SIMD_FN simd_u32 simd_to_int(simd_f32 v) { return _mm256_cvttps_epi32(v); }
SIMD_FN simd_f32 simd_from_f16(simd_u16 v) { return _mm256_cvtph_ps(v); }
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) { return _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT); }
SIMD_FN simd_f32 simd_swap(simd_f32 v) { return _mm256_permute_ps(v, 0xb1); }

SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    return _mm256_blendv_ps(clear, set, simd_floats(mask));
}
SIMD_FN simd_u16 simd_splat16(uint16_t x) { return _mm_set1_epi16((int16_t)x); }
SIMD_FN simd_u32 simd_widen(simd_u16 v) { return simd_left(_mm256_cvtepu16_epi32(v), 16); }
SIMD_FN simd_u16 simd_narrow(simd_u32 v) {
    const __m256i packed = _mm256_shuffle_epi8(v, _mm256_set1_epi64x(0x0f0e0b0a07060302));
    return _mm256_castsi256_si128(_mm256_permute4x64_epi64(packed, 0x08));
}

/* Exchanges the middle two quarters, which turns shuffles within halves into whole ones. */
SIMD_FN simd_f32 simd_cross(simd_f32 v) {
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(v), 0xd8));
}
SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) {
    return simd_cross(_mm256_shuffle_ps(a, b, 0x88));
}
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) {
    return simd_cross(_mm256_shuffle_ps(a, b, 0xdd));
}
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) {
    return _mm256_unpacklo_ps(simd_cross(a), simd_cross(b));
}
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) {
    return _mm256_unpackhi_ps(simd_cross(a), simd_cross(b));
}

/* Within halves until the last step. */
#define SIMD_HAS_TOTALS
SIMD_FN simd_f32 simd_fold_halves(simd_f32 a, simd_f32 b) {
    return simd_add(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd));
}
SIMD_FN void simd_store_totals(float *totals, simd_f32 a, simd_f32 b, simd_f32 c, simd_f32 d) {
    const simd_f32 all = simd_fold_halves(simd_fold_halves(a, b), simd_fold_halves(c, d));
    simd_store32(totals, simd_add(all, _mm256_permute2f128_ps(all, all, 1)), 4);
}

/* A load that fills both halves saves the slow shuffle across them. */
#define SIMD_HAS_LOAD_TWICE
SIMD_FN simd_f32 simd_load_twice(const float *values, int half, int n) {
    const __m256i twice = _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3);
    const float *four = values + 4 * half;
    if (n >= 4 + 4 * half)
        return _mm256_permutevar_ps(_mm256_broadcast_ps((const __m128 *)(const void *)four), twice);
    return _mm256_permutevar8x32_ps(simd_load_end(four, 4 * n - 16 * half), twice);
}

/* Gathers both vectors' upper and lower halves first, and so rounds sixteen values at once. */
#define SIMD_HAS_BF16_WORDS
SIMD_FN simd_u32 simd_to_bf16_words(simd_f32 even, simd_f32 odd) {
    const __m256i upper = _mm256_blend_epi16(simd_right(simd_bits(even), 16), simd_bits(odd), 0xaa);
    const __m256i lower = _mm256_blend_epi16(simd_bits(even), simd_left(simd_bits(odd), 16), 0xaa);
    const __m256i is_even = _mm256_andnot_si256(upper, _mm256_set1_epi16(1));
    const __m256i excess = _mm256_subs_epu16(lower, is_even); /* its top bit says to round up */
    return _mm256_sub_epi16(upper, _mm256_cmpgt_epi16(_mm256_setzero_si256(), excess));
}

/* In halves, since a large block from malloc is aligned to no more. */
#define SIMD_HAS_STREAMS
SIMD_FN void simd_stream16(void *p, simd_u16 v) { _mm_stream_si128((__m128i *)p, v); }
SIMD_FN void simd_stream32(void *p, simd_f32 v) {
    simd_stream16(p, _mm256_castsi256_si128(simd_bits(v)));
    simd_stream16((char *)p + 16, _mm256_extracti128_si256(simd_bits(v), 1));
}
SIMD_FN void simd_drain(void) { _mm_sfence(); }

/* Within halves, which are then stored apart. */
#define SIMD_HAS_COLUMNS
SIMD_FN void simd_store_halves(float *to, ptrdiff_t apart, simd_f32 v) {
    _mm_storeu_ps(to, _mm256_castps256_ps128(v));
    _mm_storeu_ps(to + apart, _mm256_extractf128_ps(v, 1));
}
SIMD_FN void simd_store_columns(
    float *to, ptrdiff_t pitch, simd_f32 a, simd_f32 b, simd_f32 c, simd_f32 d) {
    const simd_f32 ab_low = _mm256_unpacklo_ps(a, b), ab_high = _mm256_unpackhi_ps(a, b);
    const simd_f32 cd_low = _mm256_unpacklo_ps(c, d), cd_high = _mm256_unpackhi_ps(c, d);
    simd_store_halves(to, 4 * pitch, _mm256_shuffle_ps(ab_low, cd_low, 0x44));
    simd_store_halves(to + pitch, 4 * pitch, _mm256_shuffle_ps(ab_low, cd_low, 0xee));
    simd_store_halves(to + 2 * pitch, 4 * pitch, _mm256_shuffle_ps(ab_high, cd_high, 0x44));
    simd_store_halves(to + 3 * pitch, 4 * pitch, _mm256_shuffle_ps(ab_high, cd_high, 0xee));
}
