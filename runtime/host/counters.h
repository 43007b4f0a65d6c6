/* Performance counters of the calling thread. A counter that is missing, or that miscounts a loop
 * of known cost, reads NAN and never 0. */
#pragma once

#include "base/json.h"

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

/* Why a count is missing. Of the faults of a counter's several events, the largest is reported. */
typedef enum {
    FAULT_NONE,
    FAULT_DISCARDED, /* the counter works, but a count was lost or impossible */
    FAULT_ABSENT,
    FAULT_MISCOUNTED,
    FAULT_DENIED,
    FAULT_COUNT
} counter_fault;

/* Plain data, so that it can cross from a child in shared memory. */
typedef struct {
    char event[COUNTER_COUNT][80];  /* the source's name for what is counted; "" if nothing is */
    char source[COUNTER_COUNT][16]; /* "PAPI" or "perf_event_open"; "" if nothing is counted */
    counter_fault fault[COUNTER_COUNT];
    int passes;           /* how often counters_measure runs the work */
    int paranoid_level;   /* kernel.perf_event_paranoid */
    char library[32];     /* "PAPI 7.2.0" */
    bool papi_is_old;     /* a newer release knows more CPUs */
    char papi_error[128]; /* why PAPI did not start; "" if it did */
} counters_status;

typedef struct counters counters;

/* Never fails. Call it in the pinned thread that will measure, one at a time, and never in a
 * process that forks later: PAPI's state does not survive a fork. */
counters *counters_open(void);
void counters_close(counters *opened);

/* Runs `work` once a pass, so not at all without counters. The counts are those of one run. */
void counters_measure(counters *opened, void (*work)(void *), void *context,
                      double counts[COUNTER_COUNT]);

/* Call it after measuring, so that it covers the counts that were discarded. */
counters_status counters_describe(const counters *opened);

/* Sets "counters" in `owner`, with the reason for each missing count and what would help. If the
 * key is there from an earlier measurement, the reasons for that one's missing counts are kept. */
void counters_record(json *owner, const counters_status *status);
