/* Performance counters of the calling thread. A counter that is missing, or that miscounts a loop
 * of known cost, reads NAN and never 0. */
#pragma once

#include <stdbool.h>

typedef enum {
    COUNTER_CYCLES,
    COUNTER_INSTRUCTIONS,
    COUNTER_L1D_MISSES,
    COUNTER_LLC_MISSES,
    COUNTER_BRANCH_MISSES,
    COUNTER_CONTEXT_SWITCHES,
    COUNTER_PAGE_FAULTS,
    COUNTER_COUNT
} counter_id;

extern const char *const counter_names[COUNTER_COUNT];

/* Plain data, so that it can cross from a child in shared memory. */
typedef struct {
    bool available[COUNTER_COUNT];
    char event[COUNTER_COUNT][80]; /* PAPI's name for what is counted; "" if nothing is */
    int passes;                    /* how often counters_measure runs the work */
    char library[32];              /* "PAPI 7.2.0" */
    char reason[256];              /* why some are missing; "" if none is */
    char advice[256];              /* what would help; "" if none is missing */
} counters_status;

typedef struct counters counters;

/* Never fails. Call it in the pinned thread that will measure, one at a time, and never in a
 * process that forks later: PAPI's state does not survive a fork. */
counters *counters_open(void);
void counters_close(counters *opened);

/* Runs `work` once a pass, so not at all without counters. The counts are those of one run. */
void counters_measure(counters *opened, void (*work)(void *), void *context,
                      double counts[COUNTER_COUNT]);

counters_status counters_describe(const counters *opened);
