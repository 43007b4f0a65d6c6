/* x86, 512 bits: AVX-512 F, BW, DQ and VL. With SIMD_NATIVE_BF16, its BF16 conversions too. */
#pragma once

#include "../common/intrinsics.h"

#include <immintrin.h>

#ifdef SIMD_NATIVE_BF16
#define SIMD_TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512bf16,fma")))
#else
#define SIMD_TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma")))
#endif
#define SIMD_FN ROPE_INLINE SIMD_TARGET
#define SIMD_LANES 16

typedef __m512 simd_f32;
typedef __m512i simd_u32;
typedef __m256i simd_u16;

static inline int simd_supported(void) {
    __builtin_cpu_init();
#ifdef SIMD_NATIVE_BF16
    if (!__builtin_cpu_supports("avx512bf16"))
        return 0;
#endif
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("fma");
}

/* A masked access waits for any recent store under its whole width, which can treble a row's time
 * on Zen 5. So a length that the compiler knows takes narrower accesses, if they fit it. */
SIMD_FN int simd_in_pieces(int n, int piece) { return __builtin_constant_p(n) && n % piece == 0; }
SIMD_FN __mmask16 simd_first(int n) { return (__mmask16)(n > 0 ? (1U << n) - 1 : 0); }

SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    const float *from = (const float *)p;
    simd_f32 v = _mm512_setzero_ps();
    if (n >= 16)
        return _mm512_loadu_ps(from);
    if (!simd_in_pieces(n, 4))
        return _mm512_maskz_loadu_ps(simd_first(n), from);
    if (n == 4)
        return _mm512_insertf32x4(v, _mm_loadu_ps(from), 0);
    if (n >= 8)
        v = _mm512_insertf32x8(v, _mm256_loadu_ps(from), 0);
    return n == 12 ? _mm512_insertf32x4(v, _mm_loadu_ps(from + 8), 2) : v;
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    float *to = (float *)p;
    if (n >= 16) {
        _mm512_storeu_ps(to, v);
    } else if (!simd_in_pieces(n, 4)) {
        _mm512_mask_storeu_ps(to, simd_first(n), v);
    } else if (n == 4) {
        _mm_storeu_ps(to, _mm512_castps512_ps128(v));
    } else if (n >= 8) {
        _mm256_storeu_ps(to, _mm512_castps512_ps256(v));
        if (n == 12)
            _mm_storeu_ps(to + 8, _mm512_extractf32x4_ps(v, 2));
    }
}

SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    const simd_u16 zero = _mm256_setzero_si256();
    if (n >= 16)
        return _mm256_loadu_si256((const __m256i *)p);
    if (!simd_in_pieces(n, 8))
        return _mm256_maskz_loadu_epi16(simd_first(n), p);
    return n == 8 ? _mm256_inserti128_si256(zero, _mm_loadu_si128((const __m128i *)p), 0) : zero;
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    if (n >= 16)
        _mm256_storeu_si256((__m256i *)p, v);
    else if (!simd_in_pieces(n, 8))
        _mm256_mask_storeu_epi16(p, simd_first(n), v);
    else if (n == 8)
        _mm_storeu_si128((__m128i *)p, _mm256_castsi256_si128(v));
}

SIMD_FN simd_f32 simd_barrier(simd_f32 v) {
    ROPE_BARRIER(simd_f32, v);
    return v;
}
SIMD_FN simd_f32 simd_splat(float x) { return _mm512_set1_ps(x); }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) { return simd_barrier(_mm512_add_ps(a, b)); }
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) { return simd_barrier(_mm512_sub_ps(a, b)); }
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) { return simd_barrier(_mm512_mul_ps(a, b)); }
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(_mm512_fmadd_ps(a, b, c));
}
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(_mm512_fnmadd_ps(a, b, c));
}

SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) { return _mm512_max_ps(a, b); }
SIMD_FN float simd_largest(simd_f32 v) {
    v = simd_max(v, _mm512_shuffle_f32x4(v, v, 0x4e));
    v = simd_max(v, _mm512_shuffle_f32x4(v, v, 0xb1));
    v = simd_max(v, _mm512_shuffle_ps(v, v, 0x4e));
    return _mm_cvtss_f32(_mm512_castps512_ps128(simd_max(v, _mm512_shuffle_ps(v, v, 0xb1))));
}
SIMD_FN simd_u32 simd_load_bytes(const void *p) {
    return _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)p));
}

SIMD_FN simd_u32 simd_bits(simd_f32 v) { return _mm512_castps_si512(v); }
SIMD_FN simd_f32 simd_floats(simd_u32 bits) { return _mm512_castsi512_ps(bits); }
SIMD_FN simd_u32 simd_isplat(uint32_t x) { return _mm512_set1_epi32((int32_t)x); }
SIMD_FN simd_u32 simd_lane_numbers(void) {
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return _mm512_add_epi32(a, b); }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return _mm512_mullo_epi32(a, b); }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return _mm512_and_si512(a, b); }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return _mm512_xor_si512(a, b); }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) {
    return _mm512_slli_epi32(v, (unsigned char)count);
}
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) {
    return _mm512_srli_epi32(v, (unsigned char)count);
}
SIMD_FN simd_f32 simd_from_int(simd_u32 v) { return _mm512_cvtepi32_ps(v); }
SIMD_FN simd_u32 simd_to_int(simd_f32 v) { return _mm512_cvttps_epi32(v); }
SIMD_FN simd_f32 simd_from_f16(simd_u16 v) { return _mm512_cvtph_ps(v); }
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) {
    return _mm512_maskz_cvtps_ph(0xffff, v, _MM_FROUND_TO_NEAREST_INT);
}
SIMD_FN simd_f32 simd_swap(simd_f32 v) { return _mm512_permute_ps(v, 0xb1); }

SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    return _mm512_mask_blend_ps(_mm512_movepi32_mask(mask), clear, set);
}
SIMD_FN simd_u16 simd_splat16(uint16_t x) { return _mm256_set1_epi16((int16_t)x); }
SIMD_FN simd_u32 simd_widen(simd_u16 v) {
#ifdef SIMD_NATIVE_BF16 /* on CPUs this recent, a shuffle of halves is one operation */
    __mmask32 upper = 0xaaaaaaaa;
    __asm__("" : "+r"(upper)); /* or Clang picks a slower shuffle */
    return _mm512_maskz_permutexvar_epi16(
        upper, simd_left(simd_lane_numbers(), 16), _mm512_castsi256_si512(v));
#else
    return simd_left(_mm512_cvtepu16_epi32(v), 16);
#endif
}
SIMD_FN simd_u16 simd_narrow(simd_u32 v) {
    const simd_u32 halves = /* 4i + 1 and 4i + 3 */
        simd_iadd(simd_imul(simd_lane_numbers(), simd_isplat(0x40004)), simd_isplat(0x30001));
    return _mm512_castsi512_si256(_mm512_permutexvar_epi16(halves, v));
}

SIMD_FN simd_f32 simd_every_other(simd_f32 a, simd_f32 b, uint32_t first) {
    const simd_u32 lanes = simd_iadd(simd_left(simd_lane_numbers(), 1), simd_isplat(first));
    return _mm512_permutex2var_ps(a, lanes, b);
}
SIMD_FN simd_f32 simd_alternate(simd_f32 a, simd_f32 b, uint32_t first) {
    const simd_u32 lanes =
        _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    return _mm512_permutex2var_ps(a, simd_iadd(lanes, simd_isplat(first)), b);
}
SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) { return simd_every_other(a, b, 0); }
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) { return simd_every_other(a, b, 1); }
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) { return simd_alternate(a, b, 0); }
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) { return simd_alternate(a, b, 8); }

/* Within quarters until the last two steps. */
#define SIMD_HAS_TOTALS
SIMD_FN simd_f32 simd_fold_quarters(simd_f32 a, simd_f32 b) {
    return simd_add(_mm512_shuffle_ps(a, b, 0x88), _mm512_shuffle_ps(a, b, 0xdd));
}
SIMD_FN void simd_store_totals(float *totals, simd_f32 a, simd_f32 b, simd_f32 c, simd_f32 d) {
    simd_f32 all = simd_fold_quarters(simd_fold_quarters(a, b), simd_fold_quarters(c, d));
    all = simd_add(all, _mm512_shuffle_f32x4(all, all, 0xb1));
    simd_store32(totals, simd_add(all, _mm512_shuffle_f32x4(all, all, 0x4e)), 4);
}

/* In quarters, since a large block from malloc is aligned to no more. */
#define SIMD_HAS_STREAMS
SIMD_FN void simd_stream16(void *p, simd_u16 v) {
    _mm_stream_si128((__m128i *)p, _mm256_castsi256_si128(v));
    _mm_stream_si128((__m128i *)p + 1, _mm256_extracti128_si256(v, 1));
}
SIMD_FN void simd_stream32(void *p, simd_f32 v) {
    simd_stream16(p, _mm512_castsi512_si256(simd_bits(v)));
    simd_stream16((char *)p + 32, _mm512_extracti64x4_epi64(simd_bits(v), 1));
}
SIMD_FN void simd_drain(void) { _mm_sfence(); }

#define SIMD_HAS_BF16_WORDS
#ifdef SIMD_NATIVE_BF16
#define SIMD_HAS_BF16
#define SIMD_HAS_BF16_PACK2
SIMD_FN simd_u16 simd_to_bf16(simd_f32 v) { return (__m256i)_mm512_cvtneps_pbh(v); }
SIMD_FN simd_u32 simd_to_bf16_pack2(simd_f32 first, simd_f32 second) {
    return (__m512i)_mm512_cvtne2ps_pbh(second, first);
}
SIMD_FN simd_u32 simd_to_bf16_words(simd_f32 even, simd_f32 odd) {
    const simd_u32 lanes = /* halves i and 16 + i */
        simd_iadd(simd_imul(simd_lane_numbers(), simd_isplat(0x10001)), simd_isplat(16 << 16));
    return _mm512_permutexvar_epi16(lanes, simd_to_bf16_pack2(even, odd));
}
#else
/* Bitwise, since Clang would load a blend's mask again in every pass of a loop. */
SIMD_FN simd_u32 simd_join_halves(simd_u32 low, simd_u32 high) {
    return _mm512_ternarylogic_epi32(low, high, simd_isplat(0xffff), 0xe4);
}
SIMD_FN simd_u32 simd_to_bf16_words(simd_f32 even, simd_f32 odd) {
    const simd_u32 upper = simd_join_halves(simd_right(simd_bits(even), 16), simd_bits(odd));
    const simd_u32 lower = simd_join_halves(simd_bits(even), simd_left(simd_bits(odd), 16));
    simd_u32 one = _mm512_set1_epi16(1);
    ROPE_BARRIER(simd_u32, one); /* or Clang makes two instructions of the masked addition */
    const __mmask32 rounds_up =  /* an odd upper half tips a tie over */
        _mm512_cmpgt_epu16_mask(
            _mm512_or_si512(lower, simd_and(upper, one)), _mm512_set1_epi16(INT16_MIN));
    return _mm512_mask_add_epi16(upper, rounds_up, upper, one);
}
#endif
