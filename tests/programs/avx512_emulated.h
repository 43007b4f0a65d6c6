/* AVX-512 on a CPU with AVX2: SIMDe's intrinsics, and from Intel's definitions those it lacks.
 * Compile with -include, ahead of everything. */
#pragma once

#ifdef __AVX2__
#pragma GCC system_header

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

#include <string.h>

#define __asm__(...) /* no register holds these vectors; build with -ffp-contract=off */
#define target(features) target("avx2,fma,f16c")
#define __builtin_cpu_supports(feature) 1

#define EMULATED static __attribute__((noinline, unused))

typedef union {
    __m512 ps;
    __m512i si;
    __m256 half_ps[2];
    __m256i half_si[2];
    __m128i quarter_si[4];
    uint32_t u32[16];
    uint16_t u16[32];
} emulated;

/* Lanes that the mask leaves out are not accessed. */
EMULATED void emulated_copy(void *to, const void *from, __mmask16 mask, size_t size) {
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            memcpy((char *)to + i * size, (const char *)from + i * size, size);
}
EMULATED emulated emulated_load(__mmask16 mask, const void *from, size_t size) {
    emulated r = {0};
    emulated_copy(&r, from, mask, size);
    return r;
}

EMULATED __mmask32 emulated_cmpgt_epu16(emulated a, emulated b) {
    __mmask32 mask = 0;
    for (int i = 0; i < 32; i++)
        mask |= (__mmask32)(a.u16[i] > b.u16[i]) << i;
    return mask;
}

/* Subnormal inputs count as zero, and NaNs become quiet. `low` fills the lower half. */
EMULATED emulated emulated_to_bf16(emulated high, emulated low) {
    emulated r;
    for (int i = 0; i < 32; i++) {
        const uint32_t x = i < 16 ? low.u32[i] : high.u32[i - 16], size = x & 0x7fffffff;
        if (size < 0x00800000)
            r.u16[i] = x >> 16 & 0x8000;
        else if (size > 0x7f800000)
            r.u16[i] = x >> 16 | 0x40;
        else
            r.u16[i] = (x + 0x7fff + (x >> 16 & 1)) >> 16;
    }
    return r;
}

/* An instruction that acts on each half as its AVX2 form does. */
#define EMULATED_HALVES(instruction, from, to, ...)                                                \
    ((emulated){.to = {instruction(from[0], ##__VA_ARGS__), instruction(from[1], ##__VA_ARGS__)}})
#define EMULATED_PS(v) ((emulated){.ps = (v)})
#define EMULATED_SI(v) ((emulated){.si = (v)})
#define EMULATED_HALF(v) ((emulated){.half_si = {(v)}})

#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps(mask, p) emulated_load(mask, p, 4).ps
#undef _mm256_maskz_loadu_epi16
#define _mm256_maskz_loadu_epi16(mask, p) emulated_load(mask, p, 2).half_si[0]
#undef _mm512_mask_storeu_ps
#define _mm512_mask_storeu_ps(p, mask, v) emulated_copy(p, &EMULATED_PS(v), mask, 4)
#undef _mm256_mask_storeu_epi16
#define _mm256_mask_storeu_epi16(p, mask, v) emulated_copy(p, &EMULATED_HALF(v), mask, 2)
#undef _mm512_cmpgt_epu16_mask
#define _mm512_cmpgt_epu16_mask(a, b) emulated_cmpgt_epu16(EMULATED_SI(a), EMULATED_SI(b))
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi32_ps(v)                                                                      \
    EMULATED_HALVES(_mm256_cvtepi32_ps, EMULATED_SI(v).half_si, half_ps).ps
#undef _mm512_cvttps_epi32
#define _mm512_cvttps_epi32(v)                                                                     \
    EMULATED_HALVES(_mm256_cvttps_epi32, EMULATED_PS(v).half_ps, half_si).si
#undef _mm512_cvtepu16_epi32
#define _mm512_cvtepu16_epi32(v)                                                                   \
    EMULATED_HALVES(_mm256_cvtepu16_epi32, EMULATED_HALF(v).quarter_si, half_si).si
#undef _mm512_cvtepi8_epi32
#define _mm512_cvtepi8_epi32(v)                                                                    \
    EMULATED_HALVES(_mm256_cvtepi8_epi32, ((__m128i[]){v, _mm_srli_si128(v, 8)}), half_si).si
#undef _mm512_permute_ps
#define _mm512_permute_ps(v, order)                                                                \
    EMULATED_HALVES(_mm256_permute_ps, EMULATED_PS(v).half_ps, half_ps, order).ps
#undef _mm512_shuffle_f32x4
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4
#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps(v) EMULATED_HALVES(_mm256_cvtph_ps, EMULATED_HALF(v).quarter_si, half_ps).ps
#undef _mm512_maskz_cvtps_ph
#define _mm512_maskz_cvtps_ph(mask, v, rounding)                                                   \
    _mm256_maskz_loadu_epi16(                                                                      \
        mask, &EMULATED_HALVES(_mm256_cvtps_ph, EMULATED_PS(v).half_ps, quarter_si, rounding))
#undef _mm512_cvtne2ps_pbh
#define _mm512_cvtne2ps_pbh(a, b) emulated_to_bf16(EMULATED_PS(a), EMULATED_PS(b)).si
#undef _mm512_cvtneps_pbh
#define _mm512_cvtneps_pbh(v) emulated_to_bf16(EMULATED_PS(v), EMULATED_PS(v)).half_si[0]
#endif
