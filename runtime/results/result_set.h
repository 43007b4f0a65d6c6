/* Reads results. What it lets through fits results/result.schema.json and its indices are in range,
 * so the rest of this layer reads fields without checking them. */
#pragma once

#include "base/json.h"
#include "measure/figures.h"
#include "ops/problems.h"

#define LABEL_BYTES 200

/* A machine as one run used it: one compiler on one kind of core. */
typedef struct {
    const char *file;
    const json *result, *host, *compiler, *counters;
    json *problems; /* a list of those of the result that it timed */
    int compiler_index, core_kind;
    int threads;
    int number; /* from 1, in the order given */
    char label[LABEL_BYTES];
} setup;

typedef struct {
    json *results; /* a list */
    json *files;   /* their names */
    setup *setups;
    int setup_count;
} result_set;

/* A path is a result or the folder that holds one. Free the set even if this fails. */
bool results_read(result_set *set, const char *const *paths, int count, failure *why);
void results_free(result_set *set);

/* The description of the cores of that kind. */
json *result_cores(const json *result, int core_kind);

/* A target's place in the setup's list, from the least preferred, or -1 unless it ran there. */
int setup_target_rank(const setup *on, const char *target);

const json *candidate_named(const json *record, const char *name); /* or NULL */

/* The same schedule as a candidate of another result, which may have had another name; or NULL. */
const json *candidate_like(const json *record, const json *other);

const char *candidate_target(const json *candidate);
const json *candidate_timing(const json *candidate, int case_index); /* NULL: not timed */
bool candidate_rejected(const json *candidate);

/* What a timing counted for one call, or NAN. */
double timing_count(const setup *on, const json *timing, const char *counter);

/* Brings a result of an earlier format up to today's, in place. It takes any JSON, and leaves what
 * is damaged for the schema to name. */
void result_migrate(json *result);
