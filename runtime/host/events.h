/* Sets of events that are counted together, and the two sources that can count them. */
#pragma once

#include "host/core_pmu.h"
#include "host/counters.h"

#include <stddef.h>

typedef struct {
    int count;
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

/* Linux's generic events, by the names that `perf list` gives them. */
extern const event_source perf_events;

/* PAPI's presets and native events, between papi_start and papi_stop. */
extern const event_source papi_events;

/* NULL, or why PAPI can count nothing. The text lasts until papi_stop. */
const char *papi_start(void);
void papi_stop(void);

/* Writes, for example, "PAPI 7.2.0". */
void papi_library(char *name, size_t size);

/* Whether it is older than the release whose events are listed in counters.c. */
bool papi_is_old(void);
