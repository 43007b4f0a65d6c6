/* Double arithmetic whose bits depend neither on compiler flags nor on the C library. */
#pragma once

#include <stdint.h>
#include <string.h>

/* An optimisation barrier: it hides a value's origin, so that no flag can fuse or regroup
 * operations. */
#if defined(__GNUC__) && defined(__x86_64__)
#define ROPE_BARRIER(type, x) __asm__("" : "+v"(x))
#elif defined(__GNUC__) && defined(__aarch64__)
#define ROPE_BARRIER(type, x) __asm__("" : "+w"(x))
#else
#define ROPE_BARRIER(type, x)                                                                      \
    do {                                                                                           \
        volatile type copy = (x);                                                                  \
        (x) = copy;                                                                                \
    } while (0)
#endif

/* For what is large and seldom called: inlining it would only slow the compiler down. Without
 * optimisation nothing is inlined, and `inline` keeps an unused function from being compiled. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define ROPE_NOINLINE __attribute__((noinline, unused))
#else
#define ROPE_NOINLINE inline
#endif

static inline double rope_barrier(double x) {
    ROPE_BARRIER(double, x);
    return x;
}

static inline double rope_add(double a, double b) {
    return rope_barrier(rope_barrier(a) + rope_barrier(b));
}
static inline double rope_sub(double a, double b) {
    return rope_barrier(rope_barrier(a) - rope_barrier(b));
}
static inline double rope_mul(double a, double b) {
    return rope_barrier(rope_barrier(a) * rope_barrier(b));
}

/* A volatile divisor cannot be replaced by a shared reciprocal. */
static inline double rope_div(double a, double b) {
    volatile double divisor = b;
    return rope_barrier(rope_barrier(a) / divisor);
}

static inline uint64_t rope_bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Floats are judged by their bits, since -ffast-math may let a NaN pass any comparison. */
static inline uint32_t rope_float_bits(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

static inline double rope_from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline double rope_magnitude(double x) { return rope_from_bits(rope_bits_of(x) << 1 >> 1); }

/* Whether 0 <= x <= limit. Compares bits, because -ffast-math assumes that NaN never occurs. */
static inline int rope_within(double x, double limit) {
    volatile uint64_t bits = rope_bits_of(x);
    return bits <= rope_bits_of(limit) || bits << 1 == 0;
}

/* A value, or its default if it is zero. */
static inline double rope_or(double value, double fallback) {
    return rope_bits_of(value) << 1 ? value : fallback;
}

static inline int64_t rope_nearest(double x) { return (int64_t)rope_add(x, x < 0 ? -0.5 : 0.5); }

/* ln 2 in two parts; the first has 32 bits, so its small multiples are exact. */
#define ROPE_LN2_HIGH 0.69314718036912382
#define ROPE_LN2_LOW 1.9082149292705877e-10

/* e^x for |x| < 700, within one unit in the last place. */
static ROPE_NOINLINE double rope_exp(double x) {
    static const double inverse_factorials[] = {
        1. / 6227020800., 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320,
        1. / 5040,        1. / 720,       1. / 120,      1. / 24,      1. / 6,      1. / 2};
    const int64_t twos = rope_nearest(rope_mul(x, 1.4426950408889634));
    const double r = rope_sub(rope_sub(x, rope_mul((double)twos, ROPE_LN2_HIGH)),
                              rope_mul((double)twos, ROPE_LN2_LOW));
    double sum = inverse_factorials[0];
    for (int i = 1; i < 12; i++)
        sum = rope_add(rope_mul(sum, r), inverse_factorials[i]);
    sum = rope_add(1, rope_add(r, rope_mul(rope_mul(r, r), sum)));
    return rope_mul(sum, rope_from_bits((uint64_t)(twos + 1023) << 52));
}

/* ln x for a positive normal x, by the series of 2 atanh((m - 1) / (m + 1)) on its mantissa. */
static ROPE_NOINLINE double rope_log(double x) {
    const uint64_t bits = rope_bits_of(x);
    const int64_t twos = (int64_t)((bits + (rope_bits_of(1.0) - rope_bits_of(0.75))) >> 52) - 1023;
    const double m = rope_from_bits(bits - ((uint64_t)twos << 52)); /* in [0.75, 1.5) */
    const double t = rope_div(rope_sub(m, 1), rope_add(m, 1));
    const double t2 = rope_mul(t, t);
    double sum = 0;
    for (int odd = 23; odd >= 1; odd -= 2)
        sum = rope_add(rope_mul(sum, t2), rope_div(2, odd));
    return rope_add(rope_mul((double)twos, ROPE_LN2_HIGH),
                    rope_add(rope_mul(t, sum), rope_mul((double)twos, ROPE_LN2_LOW)));
}
