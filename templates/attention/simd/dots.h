/* The end of a dot product. Element i has gone to partial sum i mod 16. Sums 8 apart are added,
 * and then neighbours, three times over. */
#pragma once

#include "vectors.h"

/* Of four dot products. */
#if defined(__GNUC__)
typedef float simd_partial_sums[4][ROPE_PARTIAL_SUMS] __attribute__((aligned(64)));
#else
typedef float simd_partial_sums[4][ROPE_PARTIAL_SUMS];
#endif

/* As many of those steps as leave one vector. */
SIMD_FN simd_f32 simd_narrow_sums(const float *sums) {
    if (SIMD_LANES >= 8)
        return simd_add(simd_load32(sums, 8), simd_load32(sums + 8, 8));
    if (SIMD_LANES == 4)
        return simd_fold(simd_add(simd_get(sums), simd_get(sums + 8)),
            simd_add(simd_get(sums + 4), simd_get(sums + 12)));
    float left[8];
    for (int i = 0; i < 8; i++)
        simd_set(left + i, simd_add(simd_get(sums + i), simd_get(sums + i + 8)));
    for (int apart = 1; apart < 8; apart *= 2)
        for (int i = 0; i < 8; i += 2 * apart)
            simd_set(left + i, simd_add(simd_get(left + i), simd_get(left + i + apart)));
    return simd_get(left);
}

SIMD_FN void simd_store_four_dots(float *dots, simd_partial_sums sums) {
    simd_store_totals(dots, simd_narrow_sums(sums[0]), simd_narrow_sums(sums[1]),
        simd_narrow_sums(sums[2]), simd_narrow_sums(sums[3]));
}
