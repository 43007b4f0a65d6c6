/* Sets of events that are counted together, their two sources, and the checks of their counts. */
#pragma once

#include "host/counters.h"
#include "host/kernel_files.h"

typedef struct {
    int count;
    counter_id ids[COUNTER_COUNT];
    const char *names[COUNTER_COUNT];
    int handles[COUNTER_COUNT]; /* the source's own */
} event_set;

typedef struct {
    const char *name;
    /* Opens the events that the set names. After a fault there is nothing to close. */
    counter_fault (*open)(event_set *set, const core_pmu *pmu);
    void (*close)(const event_set *set);
    /* Counts one run of `work`, giving a value for each name. */
    counter_fault (*count)(const event_set *set, void (*work)(void *), void *context,
                           long long *values);
} event_source;

/* Linux's generic event for each counter. */
extern const event_source perf_events;

/* PAPI's presets and native events, between papi_start and papi_stop. */
extern const event_source papi_events;

/* Fills in the status's library, papi_is_old and, if PAPI can count nothing, papi_error. */
void papi_start(counters_status *status);
void papi_stop(void);

/* Replaces with NAN the counts of one piece of work that are impossible, alone or together. */
void discard_implausible(double counts[COUNTER_COUNT]);

/* A loop whose cost is known, to check a counter against. Each takes a millisecond or less. */
typedef struct {
    void (*run)(void *unused);
    double expected;    /* events in one run */
    double least, most; /* what a working counter reads, as multiples of that */
} known_loop;

extern const known_loop known_loops[COUNTER_COUNT];
