/* What the x86 targets without masks share. */
#pragma once

#include "intrinsics.h"

#include <immintrin.h>

/* The compiler's runtime has read CPUID once, and checked that the OS saves the registers. Older
 * ones do not keep F16C, so there the CPU is asked, which is slow in a virtual machine. */
static inline int rope_x86_has_fma_and_f16c(void) {
    __builtin_cpu_init();
#if defined(__clang__) ? __clang_major__ >= 19 : __GNUC__ >= 11
    return __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c");
#else
    unsigned a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(1), "c"(0));
    return __builtin_cpu_supports("fma") && (c >> 29 & 1);
#endif
}

/* Where a call is not inlined it must still be AVX code: a switch to SSE can cost 100 cycles. */
#define ROPE_X86_FN static inline __attribute__((target("avx")))

/* Sixteen bytes from `offset` on, of a buffer that ends after `bytes`. */
ROPE_X86_FN __m128i rope_x86_read(const void *buffer, int bytes, int offset) {
    if (bytes - offset >= 16)
        return _mm_loadu_si128((const __m128i *)(const void *)((const char *)buffer + offset));
    return _mm_set_epi64x((int64_t)rope_read_word(buffer, bytes, offset / 8 + 1),
                          (int64_t)rope_read_word(buffer, bytes, offset / 8));
}

ROPE_X86_FN void rope_x86_write(void *buffer, int bytes, int offset, __m128i v) {
    if (bytes - offset >= 16) {
        _mm_storeu_si128((__m128i *)(void *)((char *)buffer + offset), v);
        return;
    }
    rope_write_word(buffer, bytes, offset / 8, (uint64_t)_mm_cvtsi128_si64(v));
    rope_write_word(buffer, bytes, offset / 8 + 1,
                    (uint64_t)_mm_cvtsi128_si64(_mm_unpackhi_epi64(v, v)));
}

ROPE_X86_FN float rope_x86_largest(__m128 v) {
    v = _mm_max_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_max_ps(v, _mm_movehdup_ps(v)));
}
