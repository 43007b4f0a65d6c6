/* Times entrants in shuffled, paired rounds. For a child process. */
#pragma once

#include "measure/baselines.h"
#include "measure/crew.h"
#include "measure/stats.h"

typedef struct {
    bool pinned;
    int kept, dropped; /* samples; a context switch or a migration disturbed the dropped ones */
    int current;       /* the id of the entrant that is running, to blame if the child dies */
} conditions;

typedef struct {
    workload load;
    baselines against;
    crew *team;
    conditions *seen;
    uint64_t random;
} bench;

typedef enum { ENTRANT_SUBJECT, ENTRANT_FLOOR, ENTRANT_PLAIN } entrant_kind;

typedef struct {
    entrant_kind kind;
    int id;
    bool alone; /* runs on one thread, whatever the crew */
    bench *on;
    apply_function *apply;
    const rope_plan *plan;
    int repeats; /* calls a sample */
    samples timed;
} entrant;

/* Finds the repeat count. `who` matters only for ENTRANT_SUBJECT, and is planned into `plan`. */
entrant entrant_prepare(bench *on, entrant_kind kind, int id, subject who, rope_plan *plan);

/* Makes `repeats` calls. Takes an entrant. */
void entrant_run(void *context);

/* Replaces the entrants' samples by those of up to `rounds` new rounds. Once three are done, none
 * starts after `deadline`. Reorders the list. */
void rounds_run(bench *on, entrant **field, int count, int rounds, double deadline);
