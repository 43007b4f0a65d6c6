/* Loads from a quantised block. `low` gets elements from `part` on, where part < 16, and `high`
 * those 16 further on. */
#pragma once

#include "vectors.h"

SIMD_FN simd_f32 simd_block_scale(const char *block) {
    uint16_t half;
    memcpy(&half, block, sizeof half);
    return simd_from_f16(simd_splat16(half));
}

SIMD_FN void simd_load_q8_0(
    const char *block, ptrdiff_t part, simd_f32 scale, simd_f32 *low, simd_f32 *high) {
    *low = simd_mul(simd_from_int(simd_load_bytes(block + 2 + part)), scale);
    *high = simd_mul(simd_from_int(simd_load_bytes(block + 18 + part)), scale);
}

/* The upper half of a byte stays where it is, and takes a sixteenth of the scale. All is exact. */
SIMD_FN void simd_load_q4_0(
    const char *block, ptrdiff_t part, simd_f32 scale, simd_f32 *low, simd_f32 *high) {
    const simd_u32 bytes = simd_load_bytes(block + 2 + part);
    const simd_f32 zero = simd_mul(scale, simd_splat(-8)),
                   sixteenth = simd_mul(scale, simd_splat(0.0625F));
    *low = simd_fma(simd_from_int(simd_and(bytes, simd_isplat(0x0f))), scale, zero);
    *high = simd_fma(simd_from_int(simd_and(bytes, simd_isplat(0xf0))), sixteenth, zero);
}
