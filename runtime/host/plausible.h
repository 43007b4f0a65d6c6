/* Whether counts can be true. */
#pragma once

#include "host/counters.h"

/* Replaces with NAN the counts of one piece of work that are impossible, alone or together. */
void discard_implausible(double counts[COUNTER_COUNT]);

/* A loop whose cost is known, to check a counter against. Each takes a millisecond or less. */
typedef struct {
    void (*run)(void *unused);
    double expected;    /* events in one run */
    double least, most; /* what a working counter reads, as multiples of that */
} known_loop;

extern const known_loop known_loops[COUNTER_COUNT];
