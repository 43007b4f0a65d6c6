/* Fresh timings of the finished header, since the rounds that picked a winner flatter it. For a
 * child process; the structs lie in shared memory. */
#pragma once

#include "measure/baselines.h"
#include "measure/rounds.h"

typedef struct {
    const header_api *header;
    scenario what;
    placement where;
    built_baseline floor, plain;
    double deadline;

    samples tuned_ns, floor_ns, plain_ns;
    int threads_pay_from; /* a size; 0: none up to the scenario's */
} confirmation;

/* Each takes a confirmation. */
void confirm_header(void *context);
void confirm_threads(void *context);
