/* Judges what a trial's call left in memory. */
#pragma once

#include "check/gate.h"
#include "check/reference.h"
#include "check/trial.h"

/* Copies of a tensor's buffers from before the call. */
typedef struct {
    view src, dst;
} snapshot;

snapshot snapshot_take(const trial_tensor *tensor);
void snapshot_free(snapshot *taken);

typedef struct {
    const rope_spec *spec;
    const reference *truth; /* NULL: only digest the rows, and check what lies between them */
    gate_report *report;
} comparison;

/* Uses up the snapshots. */
bool compare_trial(const comparison *judge, const trial *drawn, snapshot before[2]);

/* Whether `bits` is `expected` but for one rounding and `tolerance`. */
bool compare_element(uint32_t bits, rope_dtype dtype, real expected, double tolerance);
