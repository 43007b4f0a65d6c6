/* For programs that use a tuned header and nothing else. */
#pragma once

#include <rope_tuned.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : expectation_failed(__FILE__, __LINE__, #condition))
#define EXPECT_NEAR(a, b, tolerance) EXPECT(fabs((double)(a) - (double)(b)) <= (tolerance))

static inline void expectation_failed(const char *file, int line, const char *text) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    exit(1);
}

static inline void fill_random(float *values, int count) {
    static uint32_t state = 1;
    for (int i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (float)(state >> 8) / (1 << 23) - 1;
    }
}

static inline rope_plan planned(rope_spec spec) {
    rope_plan plan;
    EXPECT(rope_init(&plan, &spec, NULL) == ROPE_OK);
    return plan;
}

/* One f32 head of one token. */
static inline rope_args one_row(float *dst, const float *src, int64_t position) {
    return (rope_args){.tokens = 1, .start = position, .q = {.src = src, .dst = dst, .heads = 1}};
}

static inline void rotate(const rope_plan *plan, float *dst, const float *src, int64_t position) {
    const rope_args args = one_row(dst, src, position);
    EXPECT(rope_apply(plan, &args) == ROPE_OK);
}

static inline double dot(const float *a, const float *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static inline int same_bytes(const void *a, const void *b, size_t bytes) {
    return memcmp(a, b, bytes) == 0;
}
