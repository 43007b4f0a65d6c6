#include "check/element.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    int width, fraction_bits, bias;
} format;

static const format formats[] = {
    [ROPE_F32] = {32, 23, 127}, [ROPE_F16] = {16, 10, 15}, [ROPE_BF16] = {16, 7, 127}};

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int exponent_field(uint32_t bits, const format *f) {
    return (int)(bits >> f->fraction_bits) & (2 * f->bias + 1);
}

uint32_t element_bits(const void *row, ptrdiff_t index, rope_dtype dtype) {
    return dtype == ROPE_F32 ? ((const uint32_t *)row)[index] : ((const uint16_t *)row)[index];
}

void element_set_bits(void *row, ptrdiff_t index, rope_dtype dtype, uint32_t bits) {
    if (dtype == ROPE_F32)
        ((uint32_t *)row)[index] = bits;
    else
        ((uint16_t *)row)[index] = (uint16_t)bits;
}

double element_half_ulp(uint32_t bits, rope_dtype dtype) {
    const format *f = &formats[dtype];
    const int exponent = exponent_field(bits, f);
    return power_of_two((exponent ? exponent : 1) - f->bias - f->fraction_bits - 1);
}

double element_value(uint32_t bits, rope_dtype dtype) {
    const format *f = &formats[dtype];
    const uint32_t one = 1U << f->fraction_bits, fraction = bits & (one - 1);
    const int exponent = exponent_field(bits, f);
    double size = 2 * element_half_ulp(bits, dtype) * (exponent ? one + fraction : fraction);
    if (exponent > 2 * f->bias)
        size = fraction ? NAN : INFINITY;
    return bits >> (f->width - 1) ? -size : size;
}

double element_at(const void *row, ptrdiff_t index, rope_dtype dtype) {
    if (rope_is_float(dtype))
        return element_value(element_bits(row, index, dtype), dtype);
    const int i = (int)(index % ROPE_QUANT_BLOCK);
    const char *block = (const char *)row + rope_bytes(dtype, index - i);
    const uint8_t *bytes = (const uint8_t *)block + sizeof(uint16_t);
    const int level =
        dtype == ROPE_Q8_0 ? (int8_t)bytes[i] : (i < 16 ? bytes[i] & 15 : bytes[i - 16] >> 4) - 8;
    return level * element_value(element_bits(block, 0, ROPE_F16), ROPE_F16);
}

uint32_t element_encode(double value, rope_dtype dtype) {
    const format *f = &formats[dtype];
    const uint32_t sign = signbit(value) ? 1U << (f->width - 1) : 0;
    const int least = 1 - f->bias, own = value == 0 ? least : ilogb(value);
    const int exponent = own > least ? own : least;
    const uint32_t digits = (uint32_t)(fabs(value) * power_of_two(f->fraction_bits - exponent));
    return sign | (((uint32_t)(exponent - least) << f->fraction_bits) + digits);
}

uint32_t element_canonical(uint32_t bits, rope_dtype dtype) {
    const format *f = &formats[dtype];
    const int exponent = exponent_field(bits, f);
    if (!(bits & ((1U << f->fraction_bits) - 1)))
        return bits;
    if (exponent > 2 * f->bias)
        return UINT32_MAX;
    const bool subnormal_in_f32 = exponent == 0 && dtype != ROPE_F16;
    return subnormal_in_f32 ? 0 : bits;
}
