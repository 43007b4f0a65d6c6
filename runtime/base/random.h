/* Seeded random numbers that are the same on every platform (SplitMix64). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t random_bits(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* From 0 to limit - 1. */
static inline int random_below(uint64_t *state, int limit) {
    return (int)((random_bits(state) >> 32) * (uint64_t)limit >> 32);
}

static inline bool random_one_in(uint64_t *state, int odds) { return !random_below(state, odds); }

/* From -1 to 1, in steps of 2^-23. */
static inline float random_signed(uint64_t *state) {
    return (float)(random_below(state, 1 << 24) - (1 << 23)) * 0x1p-23F;
}
