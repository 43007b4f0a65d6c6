/* A query row's state over some cells, as a row of floats: its weighted values padded to a multiple
 * of 16, ROPE_PARTIAL_SUMS sums of weights, and an integer m. A weight is 2^(score - m). */
#pragma once

#include "../rotation/job.h"

#define ROPE_PARTIAL_SUMS 16    /* of a dot product, and of a row's weights */
#define ROPE_LEAST_POWER (-100) /* a weight or a factor of 2 to this power is 0 */

static inline int rope_state_maximum(int width) { return width + ROPE_PARTIAL_SUMS; }
static inline ptrdiff_t rope_state_pitch(int width) { return rope_state_maximum(width) + ROPE_PAD; }

#define ROPE_NO_MAXIMUM 0xff7fffffU /* the bits of -FLT_MAX: the row has seen nothing yet */

/* From 2^23 on, every float is an integer. */
static inline float rope_truncate(float x) {
    return rope_float_bits(&x) << 1 < 150U << 24 ? (float)(int32_t)x : x;
}

/* 2^(a - b) for integers with a <= b. */
static inline float rope_power_of_two(float a, float b) {
    const double power = rope_sub(a, b);
    const uint32_t bits =
        rope_within(-power, -ROPE_LEAST_POWER - 1) ? (uint32_t)(127 + (int)power) << 23 : 0;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
