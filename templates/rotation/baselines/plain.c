/* The loop that an engineer would write, with a table, for the compiler to vectorise. The shape is
 * known at compile time, through -D, as it is for the tuned kernels. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef PLAIN
#define PLAIN plain_rotate
#endif
#ifndef DTYPE
#define DTYPE 1 /* as rope_dtype */
#define INTERLEAVED 0
#define PAIRS 64
#define DISTANCE 64
#endif

#if DTYPE == 3
typedef uint16_t element;

static float widen(element x) {
    const uint32_t bits = (uint32_t)x << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static element narrow(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (element)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
#else
#if DTYPE == 1
typedef float element;
#elif defined(__FLT16_MAX__)
__extension__ typedef _Float16 element;
#else
typedef __fp16 element;
#endif
#define widen(x) ((float)(x))
#define narrow(value) ((element)(value))
#endif

static void rotate_row(element *restrict x, const float *restrict c, const float *restrict s) {
    for (ptrdiff_t i = 0; i < PAIRS; i++) {
        const ptrdiff_t first = INTERLEAVED ? 2 * i : i;
        const ptrdiff_t second = first + (INTERLEAVED ? 1 : DISTANCE);
        const float a = widen(x[first]), b = widen(x[second]);
        x[first] = narrow(a * c[i] - b * s[i]);
        x[second] = narrow(b * c[i] + a * s[i]);
    }
}

/* In place, on dense rows of `width` elements, from the first row's rotated slice on. A row of the
 * table holds the cosines in its first half and the sines in its second. */
void PLAIN(void *data, int tokens, int heads, int width, const int32_t *positions,
           const float *table, ptrdiff_t row_floats) {
    element *row = data;
    for (int token = 0; token < tokens; token++) {
        const float *cosines = table + positions[token] * row_floats;
        for (int head = 0; head < heads; head++, row += width)
            rotate_row(row, cosines, cosines + row_floats / 2);
    }
}
