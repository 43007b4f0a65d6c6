/* Arm SVE, at whatever vector length the CPU has. */
#pragma once

#include "../common/intrinsics.h"

#include <arm_sve.h>
#include <sys/auxv.h>

#define SIMD_TARGET __attribute__((target("+sve")))
#define SIMD_FN ROPE_INLINE SIMD_TARGET
#define SIMD_LANES ((int)svcntw())
#define SIMD_ALL svptrue_b32()

typedef svfloat32_t simd_f32;
typedef svuint32_t simd_u32;
typedef svuint32_t simd_u16; /* the lower half of each lane */

/* Volatile, so that it stays behind the test for SVE and the optimiser assumes nothing of it. */
static inline SIMD_TARGET uint64_t simd_count_lanes(void) {
    uint64_t lanes;
    __asm__ __volatile__("cntw %0" : "=r"(lanes));
    return lanes;
}

static inline int simd_supported(void) {
    if (!(getauxval(AT_HWCAP) >> 22 & 1)) /* HWCAP_SVE */
        return 0;
    const uint64_t lanes = simd_count_lanes();
    if (lanes & (lanes - 1)) /* the architecture has withdrawn the other lengths */
        return 0;
    return lanes > 4 ? 1 : ROPE_IF_TUNED; /* at NEON's width, NEON has the cheaper addressing */
}

SIMD_FN simd_u32 simd_bits(simd_f32 v) { return svreinterpret_u32_f32(v); }
SIMD_FN simd_f32 simd_floats(simd_u32 bits) { return svreinterpret_f32_u32(bits); }

/* As bytes, which may alias anything: 32-bit lanes also hold integers and pairs of bf16. */
SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    return svreinterpret_f32_u8(svld1_u8(svwhilelt_b8_s64(0, 4 * (int64_t)n), (const uint8_t *)p));
}
SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    return svld1uh_u32(svwhilelt_b32_s32(0, n), (const uint16_t *)p);
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    svst1_u8(svwhilelt_b8_s64(0, 4 * (int64_t)n), (uint8_t *)p, svreinterpret_u8_f32(v));
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    svst1h_u32(svwhilelt_b32_s32(0, n), (uint16_t *)p, v);
}

SIMD_FN simd_f32 simd_barrier(simd_f32 v) {
    ROPE_BARRIER(simd_f32, v);
    return v;
}
SIMD_FN simd_f32 simd_splat(float x) { return svdup_n_f32(x); }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) {
    return simd_barrier(svadd_f32_x(SIMD_ALL, a, b));
}
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) {
    return simd_barrier(svsub_f32_x(SIMD_ALL, a, b));
}
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) {
    return simd_barrier(svmul_f32_x(SIMD_ALL, a, b));
}
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(svmad_f32_x(SIMD_ALL, a, b, c));
}
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(svmsb_f32_x(SIMD_ALL, a, b, c));
}

SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) { return svmax_f32_x(SIMD_ALL, a, b); }
SIMD_FN float simd_largest(simd_f32 v) { return svmaxv_f32(svwhilelt_b32_s32(0, 16), v); }
SIMD_FN simd_u32 simd_load_bytes(const void *p) {
    return svld1sb_u32(svwhilelt_b32_s32(0, 16), (const int8_t *)p);
}

SIMD_FN simd_u32 simd_isplat(uint32_t x) { return svdup_n_u32(x); }
SIMD_FN simd_u32 simd_lane_numbers(void) { return svindex_u32(0, 1); }
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return svadd_u32_x(SIMD_ALL, a, b); }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return svmul_u32_x(SIMD_ALL, a, b); }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return svand_u32_x(SIMD_ALL, a, b); }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return sveor_u32_x(SIMD_ALL, a, b); }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) {
    return svlsl_n_u32_x(SIMD_ALL, v, (uint32_t)count);
}
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) {
    return svlsr_n_u32_x(SIMD_ALL, v, (uint32_t)count);
}
SIMD_FN simd_f32 simd_from_int(simd_u32 v) {
    return svcvt_f32_s32_x(SIMD_ALL, svreinterpret_s32_u32(v));
}
SIMD_FN simd_u32 simd_to_int(simd_f32 v) {
    return svreinterpret_u32_s32(svcvt_s32_f32_x(SIMD_ALL, v));
}
SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    return svsel_f32(svcmplt_n_s32(SIMD_ALL, svreinterpret_s32_u32(mask), 0), set, clear);
}

SIMD_FN simd_u16 simd_splat16(uint16_t x) { return svdup_n_u32(x); }
SIMD_FN simd_u32 simd_widen(simd_u16 v) { return simd_left(v, 16); }
SIMD_FN simd_u16 simd_narrow(simd_u32 v) { return simd_right(v, 16); }
SIMD_FN simd_f32 simd_from_f16(simd_u16 v) {
    return svcvt_f32_f16_x(SIMD_ALL, svreinterpret_f16_u32(v));
}
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) {
    return svreinterpret_u32_f16(svcvt_f16_f32_x(SIMD_ALL, v));
}

SIMD_FN simd_f32 simd_swap(simd_f32 v) {
    return svreinterpret_f32_u64(svrevw_u64_x(SIMD_ALL, svreinterpret_u64_f32(v)));
}
SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) { return svuzp1_f32(a, b); }
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) { return svuzp2_f32(a, b); }
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) { return svzip1_f32(a, b); }
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) { return svzip2_f32(a, b); }

/* Rounds both vectors at once, as 16-bit lanes. An odd upper half tips a tie over. */
#define SIMD_HAS_BF16_WORDS
SIMD_FN simd_u32 simd_to_bf16_words(simd_f32 even, simd_f32 odd) {
    const svbool_t all = svptrue_b16();
    const svuint16_t a = svreinterpret_u16_f32(even), b = svreinterpret_u16_f32(odd);
    const svuint16_t upper = svtrn2_u16(a, b);
    const svuint16_t tipped = svorr_u16_x(all, svtrn1_u16(a, b), svand_n_u16_x(all, upper, 1));
    return svreinterpret_u32_u16(svadd_n_u16_m(svcmpgt_n_u16(all, tipped, 0x8000), upper, 1));
}
