/* Loops whose cost is known, to check a counter against. Each takes under a millisecond or so. */
#pragma once

#include "host/counters.h"

typedef struct {
    void (*run)(void *unused);
    double expected; /* events in one run; for cycles, on a core that retires four nops in each */
} known_loop;

extern const known_loop known_loops[COUNTER_COUNT];
