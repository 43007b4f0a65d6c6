/* What the operations' self-tests share. */
#pragma once

#include "hash.h"
#include "rows.h"

#include <string.h>

/* A fixed pattern of multiples of 1/32. */
static inline float rope_test_value(int index) { return (float)(index * 37 % 101 - 50) * 0.03125F; }

/* Stores a multiple of 1/32 that is under 2 in size, which every type holds exactly. */
static inline void rope_store_test_value(void *row, int index, rope_dtype dtype, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t size = bits & 0x7fffffff, sign = bits >> 31 << 15;
    const uint32_t f16 = size ? sign | (size - (112U << 23)) >> 13 : 0;
    const uint16_t half = (uint16_t)(dtype == ROPE_BF16 ? bits >> 16 : f16);
    memcpy((char *)row + rope_bytes(dtype, index), dtype == ROPE_F32 ? (const void *)&bits : &half,
           (size_t)rope_bytes(dtype, 1));
}
