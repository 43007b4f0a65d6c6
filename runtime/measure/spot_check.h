/* Compares a sample of what a variant writes with its operation's reference. */
#pragma once

#include "measure/workload.h"

enum { CHECKED_STARTS = 3 };
extern const int32_t checked_starts[CHECKED_STARTS];

/* For workload_type.sample. Unless the output is the row's input, it is filled with NaNs. */
void samples_add(row_samples *into, const expected_row *row, void *output, rope_dtype dtype);

typedef struct {
    bool passed;
    double errors[CHECKED_STARTS]; /* the largest in a call from each start, over its size */
    double seconds;                /* of the quickest call */
} spot_check;

/* Each run of the variant must make one call. It is made in `parts` parts. */
spot_check spot_check_variant(variant *who, int parts);
