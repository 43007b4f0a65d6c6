/* Fresh timings of the finished header, since the rounds that picked a winner flatter it. For a
 * child process; the structs lie in shared memory. */
#pragma once

#include "measure/rounds.h"

typedef struct {
    const header_api *header;
    scenario what;
    int tokens;
    placement where;
    baselines against;
    double deadline;

    samples tuned, floor, plain;
    int threads_pay_from; /* tokens; 0: at no size up to `tokens` */
} confirmation;

/* Each takes a confirmation. */
void confirm_header(void *context);
void confirm_threads(void *context);
