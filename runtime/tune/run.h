/* The state that the phases of one run share. */
#pragma once

#include "candidates/targets.h"
#include "host/host.h"
#include "measure/baselines.h"
#include "measure/crew.h"
#include "tune/problems.h"

typedef struct {
    compiler cc;
    target_list targets;
    baselines against;
} toolchain;

typedef struct {
    const settings *asked;
    const host *machine;
    double started;
    workshop shop;
    scratch staging; /* within the output folder */
    toolchain toolchains[MAX_COMPILERS];
    problem *problems;
    int problem_count;
    json *result;
} run;

/* As many of `threads` as there are cores of this kind. */
static inline placement run_placement(const run *state, int core_kind, int threads) {
    return (placement){state->machine, core_kind,
                       rope_min(threads, host_core_count(state->machine, core_kind))};
}

/* The search under every compiler and on every kind of core, which fills in result's problems. */
bool run_search(run *state, double deadline, failure *why);

/* Renders the header, verifies and times it, and moves it and the result into place. */
bool run_finish(run *state, double deadline, failure *why);
