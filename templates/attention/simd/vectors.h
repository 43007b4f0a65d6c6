/* Attention's rows are padded to multiples of 16, so it uses at most 16 lanes and has no tails. */
#pragma once

#include "../../simd/shared/elements.h"
#include "../job.h"

#define SIMD_WIDTH (SIMD_LANES < 16 ? SIMD_LANES : 16)

/* Before a loop over the vectors of 16 elements. */
#ifdef SIMD_IS_SCALAR
#define SIMD_UNROLL
#else
#define SIMD_UNROLL ROPE_UNROLL
#endif

SIMD_FN simd_f32 simd_get(const float *from) { return simd_load32(from, SIMD_WIDTH); }
SIMD_FN void simd_set(float *to, simd_f32 v) { simd_store32(to, v, SIMD_WIDTH); }
