/* Times variants in shuffled, paired rounds. For a child process. */
#pragma once

#include "measure/stats.h"
#include "measure/workload.h"

typedef struct {
    bool pinned;
    int kept, dropped; /* samples; a context switch or a migration disturbed the dropped ones */
    int current;       /* the id of the variant that is running, to blame if the child dies */
    uint64_t random;   /* shuffles the rounds */
} timing_state;

typedef struct {
    variant what;
    int id;
    thread_pool *pool; /* NULL: it runs on the calling thread alone */
    timing_state *state;
    int repeats; /* calls a sample */
    samples timed;
} timed_variant;

/* Finds the repeat count. */
timed_variant rounds_enter(variant what, int id, timing_state *state);

/* Makes `repeats` calls. Takes a timed_variant. */
void rounds_repeat(void *context);

/* Replaces the variants' samples by those of up to `rounds` new rounds. Once three are done, none
 * starts after `deadline`. Reorders the list. */
void rounds_run(timed_variant **variants, int count, int rounds, double deadline);
