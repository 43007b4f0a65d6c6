/* ALiBi's arithmetic, built once for each target. */
#pragma once

#include "../simd/shared/elements.h"
#include "job.h"

/* score - slope * |offset| */
SIMD_FN simd_f32 simd_bias(simd_f32 score, simd_f32 slope, simd_u32 offset) {
    const simd_u32 distance = simd_and(simd_bits(simd_from_int(offset)), simd_isplat(0x7fffffff));
    return simd_fnma(slope, simd_floats(distance), score);
}
