/* The three number formats, read and written without the kernels' conversions. */
#pragma once

#include "common/rows.h"

uint32_t element_bits(const void *row, ptrdiff_t index, rope_dtype dtype);
void element_set_bits(void *row, ptrdiff_t index, rope_dtype dtype, uint32_t bits);

double element_value(uint32_t bits, rope_dtype dtype);

/* The bits of a finite value within the format's range, rounded towards zero. */
uint32_t element_encode(double value, rope_dtype dtype);

/* Half the distance to the next number of greater size. */
double element_half_ulp(uint32_t bits, rope_dtype dtype);

/* One pattern for all NaNs, and one for f32's subnormal range, where bits may differ. */
uint32_t element_canonical(uint32_t bits, rope_dtype dtype);

static inline double element_at(const void *row, ptrdiff_t index, rope_dtype dtype) {
    return element_value(element_bits(row, index, dtype), dtype);
}

static inline void element_set(void *row, ptrdiff_t index, rope_dtype dtype, double value) {
    element_set_bits(row, index, dtype, element_encode(value, dtype));
}
