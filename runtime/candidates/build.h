/* Compiles a manifest's batches in parallel, through the cache. */
#pragma once

#include "base/json.h"
#include "candidates/compiler.h"
#include "candidates/workshop.h"
#include "lib/kernel.h"

typedef struct {
    void (*run)(const rope_job *job); /* NULL if it was not built */
    char fault[240];                  /* why not; "" if time ran out or the compiler is too old */
} built_kernel;

typedef struct {
    const rope_target *target; /* if the batch exports one */
    int count;
    built_kernel *kernels;
    double seconds; /* that compiling took; 0 if it came from the cache */
} built_batch;

typedef struct {
    int count;
    built_batch *batches;
    int compiled; /* compiler runs */
} build;

typedef struct {
    double last_start; /* on clock_now(); 0: no limit */
    bool isolate;      /* halve a batch that fails, until only the kernels at fault are missing */
} build_plan;

bool build_batches(build *made, const workshop *shop, const compiler *cc, const json *batches,
                   build_plan plan, failure *why);
void build_free(build *made);
