/* Element types, and rows of them. */
#pragma once

#include "types.h"

static inline int rope_min(int a, int b) { return a < b ? a : b; }

/* f32, f16 and bf16, in which each element stands alone. The default type is one of them. */
static inline int rope_is_float(rope_dtype dtype) { return (unsigned)dtype <= ROPE_BF16; }

#define ROPE_QUANT_BLOCK 32 /* elements that share a scale in Q8_0 and Q4_0 */

/* What `count` elements take, which in a quantised type are whole blocks. */
static inline ptrdiff_t rope_bytes(rope_dtype dtype, ptrdiff_t count) {
    if (dtype > ROPE_BF16)
        return count / ROPE_QUANT_BLOCK * (dtype == ROPE_Q8_0 ? 34 : 18);
    return count * (dtype > ROPE_F32 ? 2 : 4);
}

/* Rows to copy or to convert. Strides count bytes. */
typedef struct rope_rows {
    const char *src;
    char *dst;
    ptrdiff_t src_stride, dst_stride;
    rope_dtype src_dtype, dst_dtype;
    int rows, count;     /* `count` elements of dst in each */
    int step;            /* 1, or 2 to take every other element of src */
    float scale;         /* unless there are `scales` */
    const float *scales; /* a factor for each row, or NULL */
    const float *weight; /* a factor for each element, or NULL */
} rope_rows;

/* One row, converted and no more. */
static inline rope_rows rope_rows_of(void *dst, rope_dtype dst_dtype, const void *src,
                                     rope_dtype src_dtype, int count) {
    const rope_rows rows = {
        (const char *)src, (char *)dst, 0, 0, src_dtype, dst_dtype, 1, count, 1, 1, NULL, NULL};
    return rows;
}

/* The first cache line boundary at or after `memory`. */
static inline float *rope_align(void *memory) {
    return (float *)(void *)((char *)memory + ((0 - (uintptr_t)memory) & 63));
}
