/* The number formats, read and written without the kernels' conversions. */
#pragma once

#include "common/rows.h"

/* Bits are those of f32, f16 or bf16. */
uint32_t element_bits(const void *row, ptrdiff_t index, rope_dtype dtype);
void element_set_bits(void *row, ptrdiff_t index, rope_dtype dtype, uint32_t bits);

double element_value(uint32_t bits, rope_dtype dtype);

/* The bits of a finite value within the format's range, rounded towards zero. */
uint32_t element_encode(double value, rope_dtype dtype);

/* Half the distance to the next number of greater size. */
double element_half_ulp(uint32_t bits, rope_dtype dtype);

/* One pattern for all NaNs, and one for f32's subnormal range, where bits may differ. */
uint32_t element_canonical(uint32_t bits, rope_dtype dtype);

/* The elements that can only be addressed together: 1, or a quantised type's block. */
static inline int element_block(rope_dtype dtype) {
    return rope_is_float(dtype) ? 1 : ROPE_QUANT_BLOCK;
}

/* Of any type, the quantised ones too. */
double element_at(const void *row, ptrdiff_t index, rope_dtype dtype);

static inline void element_set(void *row, ptrdiff_t index, rope_dtype dtype, double value) {
    element_set_bits(row, index, dtype, element_encode(value, dtype));
}
