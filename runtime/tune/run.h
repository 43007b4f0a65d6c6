/* One run of the tuner, and the state that its phases share. */
#pragma once

#include "candidates/targets.h"
#include "host/host.h"
#include "tune/settings.h"

/* A whole run. Returns its result, once both files are in place; on failure neither has changed. */
json *tune(const settings *asked, const host *machine, failure *why);

typedef struct {
    compiler cc;
    target_list targets;
} toolchain;

typedef struct {
    const settings *asked;
    const host *machine;
    build_context builder;
    toolchain toolchains[MAX_COMPILERS];
    json *result;
} run;

/* As many of `threads` as there are cores of this kind. */
static inline placement run_placement(const run *state, int core_kind, int threads) {
    return (placement){state->machine, core_kind,
                       rope_min(threads, host_core_count(state->machine, core_kind))};
}

/* The search under every compiler and on every kind of core, which fills in result's problems. */
bool run_search(run *state, double deadline, failure *why);

/* Verifies the header under every compiler, and adds its own timings and accuracy to the result. */
bool run_confirmation(run *state, const char *path, double deadline, failure *why);
