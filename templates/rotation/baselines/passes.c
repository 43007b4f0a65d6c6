/* Built from the kernels' own wrappers, so that a floor never converts more slowly than they can.
 */
#include "passes.h"

#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#ifdef __AVX512BF16__
#define SIMD_NATIVE_BF16
#endif
#include "../../simd/avx512.h"
#elif defined(__AVX2__)
#include "../../simd/avx2.h"
#elif defined(__aarch64__)
#include "../../simd/neon.h"
#else
#include "../../simd/portable.h"
#define simd_rotate_neighbours simd_rotate /* one lane holds no pair */
#endif
#include "../simd/norms.h"
#include "../simd/rotate.h"

#ifdef SIMD_HAS_BF16_PACK2
#define HAS_PACK2 1
#else
#define HAS_PACK2 0
#define simd_store_pack2(row, i, x, y) ((void)0)
#endif

/* Without simd_barrier a compiler could see that a round trip changes nothing. */
SIMD_FN void round_trip_f16(char *row, ptrdiff_t i, int n) {
    simd_store_f16(row, i, simd_barrier(simd_load_f16(row, i, n)), n);
}

/* Two vectors of bf16, in the cheapest form that serves the layout: pack2, or else shift and mask.
 */
SIMD_FN void load_two(const char *row, ptrdiff_t i, simd_f32 *x, simd_f32 *y, rope_layout layout) {
    if (HAS_PACK2 && layout == ROPE_HALF)
        *x = simd_load_bf16(row, i, SIMD_LANES),
        *y = simd_load_bf16(row, i + SIMD_LANES, SIMD_LANES);
    else
        simd_load_words(row, i, x, y, SIMD_LANES);
}
SIMD_FN void store_two(char *row, ptrdiff_t i, simd_f32 x, simd_f32 y, rope_layout layout) {
    if (HAS_PACK2 && layout == ROPE_HALF)
        simd_store_pack2(row, i, x, y);
    else
        simd_store_words(row, i, x, y, SIMD_LANES);
}

SIMD_FN void round_trip_bf16(char *row, ptrdiff_t i, int n) {
    simd_f32 x, y;
    if (n == 2 * SIMD_LANES) {
        load_two(row, i, &x, &y, ROPE_HALF);
        store_two(row, i, simd_barrier(x), simd_barrier(y), ROPE_HALF);
    } else {
        simd_load_words(row, i, &x, &y, n / 2);
        simd_store_words(row, i, simd_barrier(x), simd_barrier(y), n / 2);
    }
}

SIMD_FN void round_trip_row(char *row, ptrdiff_t elements, rope_dtype dtype) {
    const int step = dtype == ROPE_F16 ? SIMD_LANES : 2 * SIMD_LANES;
    ptrdiff_t i = 0;
#pragma GCC unroll 4
    for (; i + step <= elements; i += step)
        dtype == ROPE_F16 ? round_trip_f16(row, i, step) : round_trip_bf16(row, i, step);
    if (i < elements)
        dtype == ROPE_F16 ? round_trip_f16(row, i, (int)(elements - i))
                          : round_trip_bf16(row, i, (int)(elements - i));
}

static SIMD_TARGET void round_trip(char *rows, ptrdiff_t count, ptrdiff_t elements,
                                   ptrdiff_t stride, rope_dtype dtype) {
    for (ptrdiff_t row = 0; dtype == ROPE_F16 && row < count; row++)
        round_trip_row(rows + row * stride, elements, ROPE_F16);
    for (ptrdiff_t row = 0; dtype == ROPE_BF16 && row < count; row++)
        round_trip_row(rows + row * stride, elements, ROPE_BF16);
}

SIMD_FN void rotate_as(char *data, ptrdiff_t elements, rope_dtype dtype, rope_layout layout) {
    const simd_f32 c = simd_barrier(simd_splat(0)), s = simd_barrier(simd_splat(1));
    const ptrdiff_t step = 2 * (ptrdiff_t)SIMD_LANES;
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i + step <= elements; i += step) {
        simd_f32 x, y;
        if (dtype == ROPE_BF16) {
            load_two(data, i, &x, &y, layout);
        } else {
            x = simd_load(data, i, dtype, SIMD_LANES);
            y = simd_load(data, i + SIMD_LANES, dtype, SIMD_LANES);
        }
        /* NOLINTNEXTLINE(bugprone-branch-clone): only with one lane */
        if (layout == ROPE_HALF || dtype == ROPE_BF16) /* words hold the pairs apart */
            simd_rotate(&x, &y, c, s, c, s);
        else
            simd_rotate_neighbours(&x, &y, c, s, c, s);
        if (dtype == ROPE_BF16) {
            store_two(data, i, x, y, layout);
        } else {
            simd_store(data, i, dtype, x, SIMD_LANES);
            simd_store(data, i + SIMD_LANES, dtype, y, SIMD_LANES);
        }
    }
}

static SIMD_TARGET void rotate(char *data, ptrdiff_t elements, rope_dtype dtype,
                               rope_layout layout) {
    if (dtype == ROPE_BF16 && layout == ROPE_HALF)
        rotate_as(data, elements, ROPE_BF16, ROPE_HALF);
    else if (dtype == ROPE_BF16)
        rotate_as(data, elements, ROPE_BF16, ROPE_INTERLEAVED);
    else if (dtype == ROPE_F16 && layout == ROPE_HALF)
        rotate_as(data, elements, ROPE_F16, ROPE_HALF);
    else if (dtype == ROPE_F16)
        rotate_as(data, elements, ROPE_F16, ROPE_INTERLEAVED);
    else if (layout == ROPE_HALF)
        rotate_as(data, elements, ROPE_F32, ROPE_HALF);
    else
        rotate_as(data, elements, ROPE_F32, ROPE_INTERLEAVED);
}

SIMD_FN void weigh(char *row, int i, int n, const float *weight, simd_f32 scale, rope_dtype dtype) {
    const simd_f32 v =
        simd_mul(simd_mul(simd_load(row, i, dtype, n), scale), simd_load_f32(weight, i, n));
    simd_store(row, i, dtype, v, n);
}

SIMD_FN void normalise_as(char *rows, ptrdiff_t count, int width, const float *weight,
                          rope_dtype dtype) {
    enum { GROUP = 32 }; /* rows that stay in the first cache between their sum and their scaling */
    const ptrdiff_t stride = rope_bytes(dtype, width);
    float scales[GROUP];
    for (; count > 0; count -= GROUP) {
        const int group = count < GROUP ? (int)count : GROUP;
        simd_norms(rows, stride, dtype, group, width, 1e-6F, 1, scales);
        for (int row = 0; row < group; row++, rows += stride) {
            const simd_f32 scale = simd_splat(scales[row]);
            int i = 0;
#pragma GCC unroll 4
            for (; i + SIMD_LANES <= width; i += SIMD_LANES)
                weigh(rows, i, SIMD_LANES, weight, scale, dtype);
            if (i < width)
                weigh(rows, i, width - i, weight, scale, dtype);
        }
    }
}

static SIMD_TARGET void normalise(char *rows, ptrdiff_t count, int width, const float *weight,
                                  rope_dtype dtype) {
    if (dtype == ROPE_F32)
        normalise_as(rows, count, width, weight, ROPE_F32);
    else if (dtype == ROPE_F16)
        normalise_as(rows, count, width, weight, ROPE_F16);
    else
        normalise_as(rows, count, width, weight, ROPE_BF16);
}

static SIMD_TARGET void narrow_to_f16(char *dst, const char *src, ptrdiff_t elements) {
    ptrdiff_t i = 0;
#pragma GCC unroll 4
    for (; i + SIMD_LANES <= elements; i += SIMD_LANES)
        simd_store_f16(dst, i, simd_load_f32(src, i, SIMD_LANES), SIMD_LANES);
    if (i < elements)
        simd_store_f16(dst, i, simd_load_f32(src, i, (int)(elements - i)), (int)(elements - i));
}

const native_passes passes = {round_trip, rotate, normalise, narrow_to_f16};
