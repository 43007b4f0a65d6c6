/* Arm NEON, 128 bits, which every AArch64 CPU has. */
#pragma once

#include "../common/intrinsics.h"

#include <arm_neon.h>

#define SIMD_TARGET
#define SIMD_FN ROPE_INLINE
#define SIMD_LANES 4

typedef float32x4_t simd_f32;
typedef uint32x4_t simd_u32;
typedef uint16x4_t simd_u16;

static inline int simd_supported(void) { return 1; }

SIMD_FN simd_u32 simd_bits(simd_f32 v) { return vreinterpretq_u32_f32(v); }
SIMD_FN simd_f32 simd_floats(simd_u32 bits) { return vreinterpretq_f32_u32(bits); }

SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    if (n >= 4)
        return vreinterpretq_f32_u8(vld1q_u8((const uint8_t *)p));
    return vcombine_f32(
        vcreate_f32(rope_read_word(p, 4 * n, 0)), vcreate_f32(rope_read_word(p, 4 * n, 1)));
}
SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    return n >= 4 ? vreinterpret_u16_u8(vld1_u8((const uint8_t *)p))
                  : vcreate_u16(rope_read_word(p, 2 * n, 0));
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    if (n >= 4) {
        vst1q_u8((uint8_t *)p, vreinterpretq_u8_f32(v));
    } else {
        rope_write_word(p, 4 * n, 0, vgetq_lane_u64(vreinterpretq_u64_f32(v), 0));
        rope_write_word(p, 4 * n, 1, vgetq_lane_u64(vreinterpretq_u64_f32(v), 1));
    }
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    if (n >= 4)
        vst1_u8((uint8_t *)p, vreinterpret_u8_u16(v));
    else
        rope_write_word(p, 2 * n, 0, vget_lane_u64(vreinterpret_u64_u16(v), 0));
}

SIMD_FN simd_f32 simd_barrier(simd_f32 v) {
    ROPE_BARRIER(simd_f32, v);
    return v;
}
SIMD_FN simd_f32 simd_splat(float x) { return vdupq_n_f32(x); }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) { return simd_barrier(vaddq_f32(a, b)); }
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) { return simd_barrier(vsubq_f32(a, b)); }
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) { return simd_barrier(vmulq_f32(a, b)); }
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(vfmaq_f32(c, a, b));
}
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return simd_barrier(vfmsq_f32(c, a, b));
}

SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) { return vmaxq_f32(a, b); }
SIMD_FN float simd_largest(simd_f32 v) { return vmaxvq_f32(v); }
SIMD_FN simd_u32 simd_load_bytes(const void *p) {
    const int16x8_t halves = vmovl_s8(vcreate_s8(rope_read_word(p, 4, 0)));
    return vreinterpretq_u32_s32(vmovl_s16(vget_low_s16(halves)));
}

SIMD_FN simd_u32 simd_isplat(uint32_t x) { return vdupq_n_u32(x); }
SIMD_FN simd_u32 simd_lane_numbers(void) { return vmovl_u16(vcreate_u16(0x0003000200010000)); }
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return vaddq_u32(a, b); }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return vmulq_u32(a, b); }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return vandq_u32(a, b); }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return veorq_u32(a, b); }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) { return v << count; }
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) { return v >> count; }
SIMD_FN simd_f32 simd_from_int(simd_u32 v) { return vcvtq_f32_s32(vreinterpretq_s32_u32(v)); }
SIMD_FN simd_u32 simd_to_int(simd_f32 v) { return vreinterpretq_u32_s32(vcvtq_s32_f32(v)); }
SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    return vbslq_f32(vcltzq_s32(vreinterpretq_s32_u32(mask)), set, clear);
}

SIMD_FN simd_u16 simd_splat16(uint16_t x) { return vdup_n_u16(x); }
SIMD_FN simd_u32 simd_widen(simd_u16 v) { return vshll_n_u16(v, 16); }
SIMD_FN simd_u16 simd_narrow(simd_u32 v) { return vshrn_n_u32(v, 16); }
SIMD_FN simd_f32 simd_from_f16(simd_u16 v) { return vcvt_f32_f16(vreinterpret_f16_u16(v)); }
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) { return vreinterpret_u16_f16(vcvt_f16_f32(v)); }

SIMD_FN simd_f32 simd_swap(simd_f32 v) { return vrev64q_f32(v); }
SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) { return vuzp1q_f32(a, b); }
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) { return vuzp2q_f32(a, b); }
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) { return vzip1q_f32(a, b); }
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) { return vzip2q_f32(a, b); }

/* Gathers both vectors' upper and lower halves first, and so rounds eight values at once. */
#define SIMD_HAS_BF16_WORDS
SIMD_FN simd_u32 simd_to_bf16_words(simd_f32 even, simd_f32 odd) {
    const uint16x8_t a = vreinterpretq_u16_f32(even), b = vreinterpretq_u16_f32(odd);
    const uint16x8_t upper = vtrn2q_u16(a, b), is_even = vbicq_u16(vdupq_n_u16(1), upper);
    return vreinterpretq_u32_u16(vsraq_n_u16(upper, vqsubq_u16(vtrn1q_u16(a, b), is_even), 15));
}

#define SIMD_HAS_FOLD
SIMD_FN simd_f32 simd_fold(simd_f32 a, simd_f32 b) { return simd_barrier(vpaddq_f32(a, b)); }

/* sum += a * b[lane], for targets with `indexed_lanes`. With the intrinsic and a barrier, GCC
 * copies the sums from register to register. */
#define SIMD_ADD_LANE_PRODUCT(sum, a, b, lane)                                                     \
    __asm__("fmla %0.4s, %1.4s, %2.s[" #lane "]" : "+w"(sum) : "w"(a), "w"(b))
