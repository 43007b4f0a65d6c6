#include "check/expected.h"

#include "check/arena.h"
#include "common/hash.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LEAST_REPORTED_SIZE 0.01 /* below it, f16's subnormal numbers would set the error */

expected_row *expect_copy(const void *input, rope_dtype dtype, int width) {
    static expected_row row;
    row.width = width;
    row.input = input;
    row.input_dtype = dtype;
    row.counts_as_error = true;
    for (int i = 0; i < width; i++) {
        row.value[i] = element_at(input, i, dtype);
        row.size[i] = 0;
        row.bound[i] = EXPECT_COPY;
    }
    return &row;
}

bool element_is_near(uint32_t bits, rope_dtype dtype, real expected, double tolerance) {
    const double got = element_value(bits, dtype);
    if (isnan(expected) || isnan(got))
        return isnan(expected) && isnan(got);
    if (isinf(got)) /* right if the value may round past the largest number */
        return expected * copysign(1, got) + tolerance >=
               fabs(element_value(bits - 1, dtype)) + element_half_ulp(bits - 1, dtype);
    return fabsl(got - expected) <= element_half_ulp(bits, dtype) + tolerance + FLT_MIN;
}

static bool element_is_right(const expected_row *row, int i, uint32_t bits, rope_dtype dtype) {
    if (row->bound[i] == EXPECT_COPY)
        return bits == element_bits(row->input, i, row->input_dtype);
    return element_is_near(bits, dtype, row->value[i], row->bound[i] * row->size[i]);
}

bool compare_row(const trial *one, const expected_row *row, const void *output, rope_dtype dtype,
                 const char *format, ...) {
    gate_report *report = one->report;
    for (int i = 0; i < row->width; i++) {
        const uint32_t bits = element_bits(output, i, dtype);
        const double got = element_value(bits, dtype);
        if (!element_is_right(row, i, bits, dtype)) {
            char name[100];
            va_list arguments;
            va_start(arguments, format);
            vsnprintf(name, sizeof name, format, arguments);
            va_end(arguments);
            return gate_reject(report, GATE_WRONG, "%s: element %d is %.9g, not %.9Lg", name, i,
                               got, row->value[i]);
        }
        if (row->counts_as_error && row->size[i] > LEAST_REPORTED_SIZE && isfinite(got))
            report->error = fmax(report->error, (double)fabsl(got - row->value[i]) / row->size[i]);
    }
    return true;
}

void accept_row(const trial *one, const void *output, rope_dtype dtype, int width) {
    if (!rope_is_float(dtype))
        one->report->digest = rope_hash(one->report->digest, output, rope_bytes(dtype, width));
    for (int i = 0; i < width && rope_is_float(dtype); i++) {
        const uint32_t bits = element_canonical(element_bits(output, i, dtype), dtype);
        one->report->digest = rope_hash(one->report->digest, &bits, sizeof bits);
    }
    one->report->compared += width;
    memcpy(arena_before(output), output, rope_bytes(dtype, width));
}
