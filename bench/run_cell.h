/* Runs one cell: checks its variants, times those that are right, and records both. */
#pragma once

#include "variant_list.h"

typedef struct {
    const host *machine;
    header_set headers;
    baseline_set against;
    int repetitions; /* 0: only check */
    double seconds;  /* of a repetition */
} bench_setup;

/* The cell's record. Fails if a header's output is wrong. Any other variant that is wrong is
 * recorded, and not timed. */
json *run_cell(const cell *of, const bench_setup *with, failure *why);
