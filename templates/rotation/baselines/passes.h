/* Single passes over rows, which the benchmark compiles for its host when it starts. */
#pragma once

#include "../../front/types.h"

typedef struct {
    /* The conversion floor: widens 16-bit elements to f32 and rounds them back, in place. */
    void (*round_trip)(char *rows, ptrdiff_t count, ptrdiff_t elements, ptrdiff_t stride,
                       rope_dtype dtype);
    /* The compute bound: a kernel's instructions for each element, straight through dense memory,
     * with one angle in registers. It leaves out a tail of less than two vectors. */
    void (*rotate)(char *data, ptrdiff_t elements, rope_dtype dtype, rope_layout layout);
    /* RMSNorm with a weight, in place, on dense rows. */
    void (*normalise)(char *rows, ptrdiff_t count, int width, const float *weight,
                      rope_dtype dtype);
    void (*narrow_to_f16)(char *dst, const char *src, ptrdiff_t elements);
} native_passes;
