/* What one row of output should hold, and the comparison with what it does hold. */
#pragma once

#include "check/element.h"
#include "check/gate.h"

typedef long double real;

#define EXPECT_COPY (-1.0) /* as a bound: the input's element, bit for bit */

/* An element may be off by its final rounding plus its bound times its size. */
typedef struct {
    int width;
    const char *input;
    rope_dtype input_dtype;
    bool counts_as_error; /* its errors are typical, and so worth reporting */
    real value[ROPE_MAX_HEAD_DIM];
    double size[ROPE_MAX_HEAD_DIM];
    double bound[ROPE_MAX_HEAD_DIM];
} expected_row;

/* Expects a copy of `input`, for the caller to change. There is one such row at a time. */
expected_row *expect_copy(const void *input, rope_dtype dtype, int width);

/* Whether `bits` is `expected` but for one rounding and `tolerance`. */
bool element_is_near(uint32_t bits, rope_dtype dtype, real expected, double tolerance);

/* Fails the trial at the first wrong element. A message calls the row by the formatted name. */
bool compare_row(const trial *one, const expected_row *row, const void *output, rope_dtype dtype,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Adds a row of output to the digest, and to the snapshot of what may be in memory. */
void accept_row(const trial *one, const void *output, rope_dtype dtype, int width);
