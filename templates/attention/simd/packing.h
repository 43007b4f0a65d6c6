/* Brings rows of any type into rows of floats, rotated or transposed if need be. */
#pragma once

#include "../../rotation/simd/rotate.h"
#include "quantised.h"

SIMD_FN void simd_unpack_blocks(const char *block, rope_dtype dtype, int width, float *to) {
    for (; width > 0; width -= 32, block += rope_bytes(dtype, 32), to += 32) {
        const simd_f32 scale = simd_block_scale(block);
        SIMD_UNROLL
        for (int part = 0; part < 16; part += SIMD_WIDTH) {
            simd_f32 low, high;
            if (dtype == ROPE_Q8_0)
                simd_load_q8_0(block, part, scale, &low, &high);
            else
                simd_load_q4_0(block, part, scale, &low, &high);
            simd_set(to + part, low), simd_set(to + part + 16, high);
        }
    }
}

SIMD_FN void simd_unpack_floats(const char *row, rope_dtype dtype, int width, float *to) {
    for (ptrdiff_t i = 0; i < width; i += 16) {
        SIMD_UNROLL
        for (int lane = 0; lane < 16; lane += SIMD_WIDTH)
            simd_set(to + i + lane, simd_load(row, i + lane, dtype, SIMD_WIDTH));
    }
}

/* Widens each row exactly, and pads it with zeros to a multiple of 16. */
static ROPE_NOINLINE SIMD_TARGET void simd_unpack(
    const rope_row_list *given, float *to, ptrdiff_t pitch) {
    const rope_row_list list = *given;
    const int whole = list.width & -ROPE_PAD;
    for (int j = 0; j < list.count; j++, to += pitch) {
        const char *row = list.rows[j] + list.offset;
        if (list.dtype == ROPE_F16)
            simd_unpack_floats(row, ROPE_F16, whole, to);
        else if (list.dtype == ROPE_Q8_0)
            simd_unpack_blocks(row, ROPE_Q8_0, whole, to);
        else if (list.dtype == ROPE_Q4_0)
            simd_unpack_blocks(row, ROPE_Q4_0, whole, to);
        else if (list.dtype == ROPE_BF16)
            simd_unpack_floats(row, ROPE_BF16, whole, to);
        else
            simd_unpack_floats(row, ROPE_F32, whole, to);
        if (whole < list.width) {
            float last[ROPE_PAD] = {0};
            memcpy(last, row + rope_bytes(list.dtype, whole),
                (size_t)rope_bytes(list.dtype, list.width - whole));
            for (int i = 0; i < ROPE_PAD; i += SIMD_WIDTH)
                simd_set(to + whole + i, simd_load(last, i, list.dtype, SIMD_WIDTH));
        }
    }
}

SIMD_FN void simd_rotate_vectors(
    simd_f32 *x, simd_f32 *y, int interleaved, const float *cosines, const float *sines) {
#ifndef SIMD_IS_SCALAR
    if (interleaved) {
        simd_rotate_neighbours(x, y, simd_load_twice(cosines, 0, SIMD_LANES),
            simd_negate_odd(simd_load_twice(sines, 0, SIMD_LANES)),
            simd_load_twice(cosines, 1, SIMD_LANES),
            simd_negate_odd(simd_load_twice(sines, 1, SIMD_LANES)));
        return;
    }
#else
    (void)interleaved;
#endif
    const simd_f32 c = simd_load32(cosines, SIMD_LANES), s = simd_load32(sines, SIMD_LANES);
    simd_rotate(x, y, c, s, c, s);
}

/* Rotates `pairs` pairs, a multiple of the lanes. `from` and `to` may be the same. */
SIMD_FN void simd_rotate_row(const char *from, rope_dtype dtype, int interleaved, ptrdiff_t pairs,
    ptrdiff_t distance, const float *cosines, const float *sines, float *to) {
    for (ptrdiff_t pair = 0; pair < pairs; pair += SIMD_LANES) {
        const ptrdiff_t first = interleaved ? 2 * pair : pair;
        const ptrdiff_t second = first + (interleaved ? SIMD_LANES : distance);
        simd_f32 x = simd_load(from, first, dtype, SIMD_LANES),
                 y = simd_load(from, second, dtype, SIMD_LANES);
        simd_rotate_vectors(&x, &y, interleaved, cosines + pair, sines + pair);
        simd_store_f32(to, first, x, SIMD_LANES), simd_store_f32(to, second, y, SIMD_LANES);
    }
}

/* The pairs that do not fill a vector, one at a time and in place. */
SIMD_FN void simd_rotate_rest(const rope_rotation *plan, ptrdiff_t pair, const float *cosines,
    const float *sines, float *row) {
    const int interleaved = plan->layout == ROPE_INTERLEAVED;
    for (; pair < plan->pairs; pair++) {
        float *first = row + (interleaved ? 2 * pair : pair);
        float *second = first + (interleaved ? 1 : plan->rotary_dim / 2);
        const simd_f32 c = simd_splat(cosines[pair]), s = simd_splat(sines[pair]);
        simd_f32 x = simd_splat(*first), y = simd_splat(*second);
        simd_rotate(&x, &y, c, s, c, s);
        simd_store32(first, x, 1), simd_store32(second, y, 1);
    }
}

/* As simd_unpack, and rotates row j by angles[j], which is a row as the rotation's table has them.
 * An f16 row that rotates as a whole takes one pass. */
static inline SIMD_TARGET void simd_unpack_rotated(const rope_rotation *plan,
    const rope_row_list *list, const float *const *angles, float *to, ptrdiff_t pitch) {
    const int pairs = plan->pairs / SIMD_LANES * SIMD_LANES, distance = plan->rotary_dim / 2;
    const int interleaved = plan->layout == ROPE_INTERLEAVED, padded = rope_padded(plan->pairs);
    const int one_pass = list->dtype == ROPE_F16 && 2 * pairs == rope_padded(list->width);
    if (!one_pass)
        simd_unpack(list, to, pitch);
    to += plan->rotary_offset;
    for (int j = 0; j < list->count; j++, to += pitch) {
        const char *row = list->rows[j] + list->offset;
        const float *cosines = angles[j], *sines = cosines + padded;
        if (one_pass && interleaved) {
            simd_rotate_row(row, ROPE_F16, 1, pairs, distance, cosines, sines, to);
        } else if (one_pass) {
            simd_rotate_row(row, ROPE_F16, 0, pairs, distance, cosines, sines, to);
        } else {
            simd_rotate_row(
                (const char *)to, ROPE_F32, interleaved, pairs, distance, cosines, sines, to);
            simd_rotate_rest(plan, pairs, cosines, sines, to);
        }
    }
}

/* Lane i of a, b, c and d goes to the four floats at to + i * pitch. */
#ifndef SIMD_HAS_COLUMNS
SIMD_FN void simd_store_columns(
    float *to, ptrdiff_t pitch, simd_f32 a, simd_f32 b, simd_f32 c, simd_f32 d) {
    float fours[4 * 64]; /* in a vector of over 64 lanes, the first 16 of each all land in `a` */
    const ptrdiff_t lanes = SIMD_LANES < 64 ? SIMD_LANES : 64;
    simd_zip(&a, &c), simd_zip(&b, &d);
    simd_zip(&a, &b), simd_zip(&c, &d);
    simd_store32(fours, a, (int)lanes), simd_store32(fours + lanes, b, (int)lanes);
    simd_store32(fours + 2 * lanes, c, (int)lanes), simd_store32(fours + 3 * lanes, d, (int)lanes);
    SIMD_UNROLL
    for (ptrdiff_t i = 0; i < SIMD_WIDTH; i++)
        memcpy(to + i * pitch, fours + 4 * i, 4 * sizeof(float));
}
#endif

/* Element i of row j goes to columns[i * ROPE_BLOCK_CELLS + j]. `count` is a multiple of 4. */
static inline SIMD_TARGET void simd_transpose(
    const float *rows, ptrdiff_t pitch, int count, int width, float *columns) {
    for (ptrdiff_t i = 0; i < width; i += SIMD_WIDTH)
        for (ptrdiff_t j = 0; j < count; j += 4) {
            const float *from = rows + j * pitch + i;
            simd_store_columns(columns + i * ROPE_BLOCK_CELLS + j, ROPE_BLOCK_CELLS, simd_get(from),
                simd_get(from + pitch), simd_get(from + 2 * pitch), simd_get(from + 3 * pitch));
        }
}
