/* Measures one problem at one size: screens every candidate, times the best few at length, and
 * counts events. For a child process; the case and its candidates lie in shared memory. */
#pragma once

#include "host/counters.h"
#include "measure/baselines.h"
#include "measure/rounds.h"

typedef enum { STAGE_NONE, STAGE_SCREEN, STAGE_SHORTLIST, STAGE_FINAL } timing_stage;

typedef struct {
    const rope_kernel *kernel; /* NULL: it is not timed */
    double priority;           /* the highest enter first, in case time runs out */
    bool essential;            /* it enters even then */
    bool needs_memory;
    int code_size; /* that it would add to the header */

    timing_stage stage; /* the last that it reached, which the figures are from */
    samples timed;
    double floor_ratio;
    estimate over_winner;         /* paired in that stage */
    double counts[COUNTER_COUNT]; /* a call; NAN where missing */
    bool tied, impossible;
} timed_candidate;

typedef struct {
    scenario what;
    placement where;
    built_baseline floor;
    double deadline;
    timed_candidate *candidates; /* of those with the same priority, the likeliest first */
    int count;
    int eligible; /* that would be timed if there were time to compile, check and time them all */

    int winner; /* -1: none */
    double noise, drift;
    double cpu_share; /* of the wall time; well under 1 beside a busy neighbour */
    bool data_is_valid;
    timing_state state;
    counters_status counting;
} tuning_case;

/* Takes a tuning_case. */
void tuning_case_run(void *context);
