/* Compiles a manifest's batches in parallel, through the cache. */
#pragma once

#include "base/json.h"
#include "candidates/build_context.h"
#include "candidates/compiler.h"
#include "common/kernel.h"

typedef struct {
    rope_function *run; /* NULL if it was not built */
    char fault[240];    /* why not; "" if time ran out or the compiler is too old */
} built_kernel;

typedef struct {
    void *module; /* the last part that was loaded, or NULL */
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
    double last_start; /* on clock_now(); 0: no limit. The first batch is built anyway */
    bool isolate;      /* halve a batch that fails, until only the kernels at fault are missing */
} build_plan;

/* What a loaded batch exports as rope_export_NAME, or NULL. */
void *batch_export(const built_batch *batch, const char *name);

bool build_batches(build *made, const build_context *builder, const compiler *cc,
                   const json *batches, build_plan plan, failure *why);
void build_free(build *made);
