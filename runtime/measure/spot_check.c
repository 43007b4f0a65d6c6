#include "measure/spot_check.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

#define ROUGH_LIMIT 1e-2
#define LEAST_SIZE 0x1p-14 /* below it, f16 has fewer digits */

const int32_t checked_starts[CHECKED_STARTS] = {1 << 12, 1 << 17, 1 << 20};

typedef struct {
    const void *row;
    int index;
    rope_dtype dtype;
    double value, size;
} sampled_element;

struct row_samples {
    sampled_element *each;
    size_t count;
};

void samples_add(row_samples *into, const expected_row *row, void *output, rope_dtype dtype) {
    into->each =
        memory_checked(reallocarray(into->each, into->count + row->width, sizeof *into->each));
    for (int i = 0; i < row->width; i++) {
        const double value = (double)row->value[i],
                     size = row->bound[i] == EXPECT_COPY ? fabs(value) : row->size[i];
        into->each[into->count++] =
            (sampled_element){output, i, dtype, value, fmax(size, LEAST_SIZE)};
    }
    if (output != row->input)
        memset(output, 0xff, rope_bytes(dtype, row->width));
}

/* Room for the roundings of three separate passes; `ropetune verify` holds the tight bound. */
static double limit_of(expectation expect, rope_dtype dtype, int start) {
    if (expect == EXPECT_SAME)
        return 0;
    if (expect == EXPECT_ROUGHLY)
        return start == 0 ? ROUGH_LIMIT : 2; /* 2: any rotation at all, but no NaN */
    return 3 * element_half_ulp(element_encode(1, dtype), dtype) + 2e-6;
}

static void check_call(variant *who, int parts, int start, spot_check *found) {
    const scenario *what = &who->load->what;
    const int indices[] = {0, (what->size - 1) / 2, what->size - 1};
    row_samples samples = {0};
    for (int i = 0; i < COUNT_OF(indices); i++)
        what->type->sample(who, indices[i], &samples);
    const double began = clock_now();
    for (int part = 0; part < parts; part++)
        who->run(who, part, parts);
    for (int part = 0; part < parts && who->finish; part++)
        who->finish(who, part, parts);
    found->seconds = fmin(found->seconds, clock_now() - began);
    found->passed &= samples.count > 0;
    for (const sampled_element *each = samples.each; each < samples.each + samples.count; each++) {
        const double error =
            fabs(element_at(each->row, each->index, each->dtype) - each->value) / each->size;
        found->errors[start] = isnan(error) ? INFINITY : fmax(found->errors[start], error);
        found->passed &= error <= limit_of(who->expect, each->dtype, start);
    }
    free(samples.each);
}

spot_check spot_check_variant(variant *who, int parts) {
    if (who->expect == EXPECT_NOTHING)
        return (spot_check){.passed = true};
    spot_check found = {.passed = true, .seconds = INFINITY};
    void (*seek)(workload *load, int32_t start) = who->load->what.type->seek;
    if (!seek) {
        check_call(who, parts, 0, &found);
        return found;
    }
    for (int start = 0; start < CHECKED_STARTS; start++) {
        seek(who->load, checked_starts[start]);
        check_call(who, parts, start, &found);
    }
    seek(who->load, 0);
    return found;
}
