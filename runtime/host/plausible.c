#include "host/plausible.h"

#include <math.h>

/* Well above what any core does in a cycle: instructions retired, or cache lines fetched. */
enum { MAX_PER_CYCLE = 16 };

/* The least and the most that a working counter reads, as multiples of the expected count. */
static const struct {
    double least, most;
} tolerances[COUNTER_COUNT] = {
    [COUNTER_CYCLES] = {0.25, 12}, /* from 16 nops a cycle to 3 cycles a nop */
    [COUNTER_INSTRUCTIONS] = {0.9, 1.5},
    /* Prefetches hide misses on some cores, and add to them on others. */
    [COUNTER_L1D_MISSES] = {0.1, 8},
    [COUNTER_LLC_MISSES] = {0.1, 8},
    [COUNTER_BRANCH_MISSES] = {0.25, 4},
    [COUNTER_CONTEXT_SWITCHES] = {0.3, 100}, /* other processes on the core add more */
    [COUNTER_PAGE_FAULTS] = {0.9, 8},
};

bool count_is_plausible(counter_id id, double count, double expected) {
    return count >= tolerances[id].least * expected && count <= tolerances[id].most * expected;
}

/* A comparison with NAN is false, so a missing counter never counts against another. */
void discard_implausible(double counts[COUNTER_COUNT]) {
    for (int id = 0; id < COUNTER_COUNT; id++) {
        const bool never_zero = id == COUNTER_CYCLES || id == COUNTER_INSTRUCTIONS;
        if (counts[id] < 0 || (never_zero && counts[id] == 0))
            counts[id] = NAN;
    }
    if (counts[COUNTER_INSTRUCTIONS] > MAX_PER_CYCLE * counts[COUNTER_CYCLES]) {
        /* Either may be the wrong one. */
        counts[COUNTER_INSTRUCTIONS] = NAN;
        counts[COUNTER_CYCLES] = NAN;
    }
    if (counts[COUNTER_BRANCH_MISSES] > counts[COUNTER_INSTRUCTIONS])
        counts[COUNTER_BRANCH_MISSES] = NAN;
    for (int id = COUNTER_L1D_MISSES; id <= COUNTER_LLC_MISSES; id++)
        if (counts[id] > MAX_PER_CYCLE * counts[COUNTER_CYCLES])
            counts[id] = NAN;
}
