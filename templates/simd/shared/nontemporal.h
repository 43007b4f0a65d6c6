/* Stores that pass the caches by, for outputs too large to stay in them. They save reading each
 * line before it is written. Other threads may see them late, until simd_drain has run. */
#pragma once

#include "elements.h"

#ifdef SIMD_HAS_STREAMS
SIMD_FN int simd_can_stream(const void *p, int n) {
    return n >= SIMD_LANES && (uintptr_t)p % 16 == 0;
}

SIMD_FN void simd_put32(char *p, simd_f32 v, int n) {
    if (simd_can_stream(p, n))
        simd_stream32(p, v);
    else
        simd_store32(p, v, n);
}
SIMD_FN void simd_put16(char *p, simd_u16 v, int n) {
    if (simd_can_stream(p, n))
        simd_stream16(p, v);
    else
        simd_store16(p, v, n);
}

SIMD_FN void simd_stream_f32(char *row, ptrdiff_t i, simd_f32 v, int n) {
    simd_put32(row + 4 * i, v, n);
}
SIMD_FN void simd_stream_f16(char *row, ptrdiff_t i, simd_f32 v, int n) {
    simd_put16(row + 2 * i, simd_to_f16(v), n);
}
SIMD_FN void simd_stream_bf16(char *row, ptrdiff_t i, simd_f32 v, int n) {
    simd_put16(row + 2 * i, simd_to_bf16(v), n);
}
SIMD_FN void simd_stream_words(char *row, ptrdiff_t i, simd_f32 even, simd_f32 odd, int words) {
    simd_put32(row + 2 * i, simd_floats(simd_to_bf16_words(even, odd)), words);
}
#ifdef SIMD_HAS_BF16_PACK2
SIMD_FN void simd_stream_pack2(char *row, ptrdiff_t i, simd_f32 first, simd_f32 second) {
    simd_put32(row + 2 * i, simd_floats(simd_to_bf16_pack2(first, second)), SIMD_LANES);
}
#endif
#endif
