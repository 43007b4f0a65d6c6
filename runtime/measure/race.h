/* One contest: screens every runner, races the best few, and counts events. For a child process;
 * the race and its runners lie in shared memory. */
#pragma once

#include "host/counters.h"
#include "measure/rounds.h"

typedef enum { STAGE_NONE, STAGE_SCREEN, STAGE_HEAT, STAGE_FINAL } race_stage;

typedef struct {
    const rope_kernel *kernel; /* NULL: does not run */
    int size;                  /* of the code that it adds to the header */

    double doubt; /* those with the least enter first, in case time runs out */

    race_stage stage; /* the last that it reached, which the figures are from */
    samples timed;
    double floor_ratio;
    estimate over_winner;         /* paired in that stage */
    double counts[COUNTER_COUNT]; /* a call; NAN where missing */
    bool tied, impossible;
} runner;

typedef struct {
    scenario what;
    int tokens;
    placement where;
    baselines against;
    double deadline;
    uint64_t seed;
    runner *runners; /* of those with the same doubt, the likeliest first */
    int count;

    int winner; /* -1: none */
    double noise, drift;
    double cpu_share; /* of the wall time; well under 1 beside a busy neighbour */
    bool sound;       /* the data stayed finite and normal */
    conditions seen;
    counters_status counting;
} race;

/* Takes a race. */
void race_run(void *context);
