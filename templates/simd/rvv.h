/* RISC-V V 1.0, one register at whatever length the CPU has. f16 needs no further extension. */
#pragma once

#include "../common/intrinsics.h"

#include <riscv_vector.h>
#include <sys/auxv.h>

#define SIMD_TARGET __attribute__((target("arch=+v")))
#define SIMD_FN ROPE_INLINE SIMD_TARGET
#define SIMD_ALL __riscv_vsetvlmax_e32m1()
#define SIMD_LANES ((int)SIMD_ALL)

typedef vfloat32m1_t simd_f32;
typedef vuint32m1_t simd_u32;
typedef vuint16mf2_t simd_u16;

/* Some kernels report the incompatible draft 0.7.1 as V. It answers this setting with no lanes. */
static inline SIMD_TARGET int simd_is_ratified(void) {
    size_t lanes;
    __asm__ __volatile__("vsetvli %0, zero, e32, m1, ta, ma" : "=r"(lanes) : : "vl", "vtype");
    return lanes != 0;
}
static inline int simd_supported(void) {
    return getauxval(AT_HWCAP) >> ('V' - 'A') & 1 && simd_is_ratified();
}

SIMD_FN simd_u32 simd_bits(simd_f32 v) { return __riscv_vreinterpret_u32m1(v); }
SIMD_FN simd_f32 simd_floats(simd_u32 bits) { return __riscv_vreinterpret_f32m1(bits); }

/* 32-bit lanes move as bytes: pairs of bf16 may be misaligned, and wider accesses may then trap. */
SIMD_FN size_t simd_first(int n) { return n >= SIMD_LANES ? SIMD_ALL : n > 0 ? (size_t)n : 0; }
SIMD_FN simd_f32 simd_load32(const void *p, int n) {
    const size_t all = __riscv_vsetvlmax_e8m1();
    return simd_floats(
        __riscv_vreinterpret_u32m1(n >= SIMD_LANES ? __riscv_vle8_v_u8m1((const uint8_t *)p, all)
                                                   : __riscv_vle8_tu(__riscv_vmv_v_x_u8m1(0, all),
                                                         (const uint8_t *)p, 4 * simd_first(n))));
}
SIMD_FN simd_u16 simd_load16(const void *p, int n) {
    return n >= SIMD_LANES
        ? __riscv_vle16_v_u16mf2((const uint16_t *)p, SIMD_ALL)
        : __riscv_vle16_tu(__riscv_vmv_v_x_u16mf2(0, SIMD_ALL), (const uint16_t *)p, simd_first(n));
}
SIMD_FN void simd_store32(void *p, simd_f32 v, int n) {
    __riscv_vse8((uint8_t *)p, __riscv_vreinterpret_u8m1(simd_bits(v)),
        n >= SIMD_LANES ? __riscv_vsetvlmax_e8m1() : 4 * simd_first(n));
}
SIMD_FN void simd_store16(void *p, simd_u16 v, int n) {
    __riscv_vse16((uint16_t *)p, v, simd_first(n));
}

/* The compiler neither fuses nor regroups these intrinsics, so nothing needs hiding from it. */
SIMD_FN simd_f32 simd_barrier(simd_f32 v) { return v; }
SIMD_FN simd_f32 simd_splat(float x) { return __riscv_vfmv_v_f_f32m1(x, SIMD_ALL); }
SIMD_FN simd_f32 simd_add(simd_f32 a, simd_f32 b) { return __riscv_vfadd(a, b, SIMD_ALL); }
SIMD_FN simd_f32 simd_sub(simd_f32 a, simd_f32 b) { return __riscv_vfsub(a, b, SIMD_ALL); }
SIMD_FN simd_f32 simd_mul(simd_f32 a, simd_f32 b) { return __riscv_vfmul(a, b, SIMD_ALL); }
SIMD_FN simd_f32 simd_fma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return __riscv_vfmadd(a, b, c, SIMD_ALL);
}
SIMD_FN simd_f32 simd_fnma(simd_f32 a, simd_f32 b, simd_f32 c) {
    return __riscv_vfnmsub(a, b, c, SIMD_ALL);
}

SIMD_FN simd_f32 simd_max(simd_f32 a, simd_f32 b) {
    return __riscv_vmerge(b, a, __riscv_vmfgt(a, b, SIMD_ALL), SIMD_ALL);
}
SIMD_FN float simd_largest(simd_f32 v) {
    return __riscv_vfmv_f(__riscv_vfredmax(v, v, simd_first(16)));
}
SIMD_FN simd_u32 simd_load_bytes(const void *p) {
    const vint8mf4_t bytes = __riscv_vle8_v_i8mf4((const int8_t *)p, simd_first(16));
    return __riscv_vreinterpret_u32m1(__riscv_vsext_vf4(bytes, SIMD_ALL));
}

SIMD_FN simd_u32 simd_isplat(uint32_t x) { return __riscv_vmv_v_x_u32m1(x, SIMD_ALL); }
SIMD_FN simd_u32 simd_lane_numbers(void) { return __riscv_vid_v_u32m1(SIMD_ALL); }
SIMD_FN simd_u32 simd_iadd(simd_u32 a, simd_u32 b) { return __riscv_vadd(a, b, SIMD_ALL); }
SIMD_FN simd_u32 simd_imul(simd_u32 a, simd_u32 b) { return __riscv_vmul(a, b, SIMD_ALL); }
SIMD_FN simd_u32 simd_and(simd_u32 a, simd_u32 b) { return __riscv_vand(a, b, SIMD_ALL); }
SIMD_FN simd_u32 simd_xor(simd_u32 a, simd_u32 b) { return __riscv_vxor(a, b, SIMD_ALL); }
SIMD_FN simd_u32 simd_left(simd_u32 v, int count) {
    return __riscv_vsll(v, (size_t)count, SIMD_ALL);
}
SIMD_FN simd_u32 simd_right(simd_u32 v, int count) {
    return __riscv_vsrl(v, (size_t)count, SIMD_ALL);
}
SIMD_FN simd_f32 simd_from_int(simd_u32 v) {
    return __riscv_vfcvt_f(__riscv_vreinterpret_i32m1(v), SIMD_ALL);
}
/* Rounds to nearest and steps back, because QEMU 7 aborts on the instruction that truncates. */
SIMD_FN simd_u32 simd_to_int(simd_f32 v) {
    const vint32m1_t nearest = __riscv_vfcvt_x(v, SIMD_ALL);
    const vbool32_t too_far =
        __riscv_vmfgt(__riscv_vfabs(__riscv_vfcvt_f(nearest, SIMD_ALL), SIMD_ALL),
            __riscv_vfabs(v, SIMD_ALL), SIMD_ALL);
    const vint32m1_t sign = __riscv_vor(__riscv_vsra(nearest, 31, SIMD_ALL), 1, SIMD_ALL);
    return __riscv_vreinterpret_u32m1(__riscv_vsub_mu(too_far, nearest, nearest, sign, SIMD_ALL));
}
SIMD_FN vbool32_t simd_at_least(simd_u32 v, uint32_t least) {
    return __riscv_vmsgeu(v, least, SIMD_ALL);
}
SIMD_FN simd_f32 simd_select(simd_u32 mask, simd_f32 clear, simd_f32 set) {
    return __riscv_vmerge(clear, set, simd_at_least(mask, 0x80000000), SIMD_ALL);
}

SIMD_FN simd_u16 simd_splat16(uint16_t x) { return __riscv_vmv_v_x_u16mf2(x, SIMD_ALL); }
SIMD_FN simd_u32 simd_widen(simd_u16 v) { return simd_left(__riscv_vzext_vf2(v, SIMD_ALL), 16); }
SIMD_FN simd_u16 simd_narrow(simd_u32 v) { return __riscv_vnsrl(v, 16, SIMD_ALL); }

/* Moved into a float's fields, any finite f16 is 2^112 times too small. RISC-V never flushes. */
SIMD_FN simd_f32 simd_from_f16(simd_u16 v) {
    const simd_u32 bits = simd_widen(v), size = simd_right(simd_left(bits, 1), 4);
    const simd_u32 finite =
        simd_bits(simd_mul(simd_floats(size), simd_floats(simd_isplat(239U << 23))));
    const simd_u32 any =
        __riscv_vor_mu(simd_at_least(size, 31U << 23), finite, size, 255U << 23, SIMD_ALL);
    return __riscv_vfsgnj(simd_floats(any), simd_floats(bits), SIMD_ALL);
}
/* The cases of the portable wrapper, merged. */
SIMD_FN simd_u16 simd_to_f16(simd_f32 v) {
    const simd_u32 size = simd_and(simd_bits(v), simd_isplat(0x7fffffff));
    const simd_u32 is_odd = simd_and(simd_right(size, 13), simd_isplat(1));
    const simd_u32 normal = simd_iadd(simd_iadd(size, simd_isplat(0xfff - (112U << 23))), is_odd);
    simd_u32 half = simd_bits(simd_add(simd_floats(size), simd_splat(0.5F)));
    half = __riscv_vsrl_mu(simd_at_least(size, 113U << 23), half, normal, 13, SIMD_ALL);
    half = __riscv_vmerge(half, 0x7c00, simd_at_least(size, 143U << 23), SIMD_ALL);
    half = __riscv_vmerge(half, 0x7e00, simd_at_least(size, 0x7f800001), SIMD_ALL);
    return __riscv_vncvt_x(simd_xor(half, simd_right(simd_xor(simd_bits(v), size), 16)), SIMD_ALL);
}

SIMD_FN simd_f32 simd_swap(simd_f32 v) {
    return __riscv_vrgather(v, simd_xor(simd_lane_numbers(), simd_isplat(1)), SIMD_ALL);
}
/* Neighbours are the halves of a 64-bit lane: narrowing parts them, and widening joins them. */
SIMD_FN simd_f32 simd_every_other(simd_f32 a, simd_f32 b, size_t shift) {
    const vuint32m2_t both = __riscv_vcreate_v_u32m1_u32m2(simd_bits(a), simd_bits(b));
    return simd_floats(__riscv_vnsrl(__riscv_vreinterpret_u64m2(both), shift, SIMD_ALL));
}
SIMD_FN vuint32m2_t simd_alternate(simd_f32 a, simd_f32 b) {
    const vuint64m2_t sum = __riscv_vwaddu_vv(simd_bits(a), simd_bits(b), SIMD_ALL);
    return __riscv_vreinterpret_u32m2(__riscv_vwmaccu(sum, 0xffffffff, simd_bits(b), SIMD_ALL));
}
SIMD_FN simd_f32 simd_even(simd_f32 a, simd_f32 b) { return simd_every_other(a, b, 0); }
SIMD_FN simd_f32 simd_odd(simd_f32 a, simd_f32 b) { return simd_every_other(a, b, 32); }
SIMD_FN simd_f32 simd_zip_low(simd_f32 a, simd_f32 b) {
    return simd_floats(__riscv_vget_u32m1(simd_alternate(a, b), 0));
}
SIMD_FN simd_f32 simd_zip_high(simd_f32 a, simd_f32 b) {
    return simd_floats(__riscv_vget_u32m1(simd_alternate(a, b), 1));
}
