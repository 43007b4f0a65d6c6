/* The variants that a cell times: headers, baselines and peers. */
#pragma once

#include "header_set.h"
#include "peer.h"

enum { MAX_VARIANTS = MAX_HEADERS + MAX_PEERS + 16, MAX_BASELINE_COMPILERS = 2 };

/* What this machine has to compare with. */
typedef struct {
    const build_context *builder;
    compiler compilers[MAX_BASELINE_COMPILERS];
    int compiler_count;
    json *wanted; /* the names that --against chose */
    json *record; /* for each compiler and peer, its version or why it is missing */
} baseline_set;

/* Reads --against. */
bool baseline_set_choose(baseline_set *set, const options *parsed, failure *why);

/* Finds `gcc`, the newest `clang` and the peers. Having no compiler is an error. */
bool baseline_set_open(baseline_set *set, const build_context *builder, failure *why);
void baseline_set_close(baseline_set *set);

typedef struct {
    variant what;
    const char *role, *title;
    const char *source; /* the compiler, header or peer's way, where a role has several */
    bool is_floor, is_ours;
    int threads;
    const peer *engine; /* which is not opened yet */
    failure fault;      /* why it is not timed */
} listed_variant;

typedef struct {
    listed_variant each[MAX_VARIANTS]; /* every ratio refers to the first */
    int count;
    const header_api *header; /* the first's */
    peer_list peers;
} variant_list;

/* The set must hold a header for the cell. */
void variant_list_fill(variant_list *list, const cell *of, workload *load,
                       const header_set *headers, const baseline_set *against);

typedef struct {
    const host *machine;
    header_set headers;
    baseline_set against;
    int repetitions; /* 0: only check */
    double seconds;  /* of a repetition */
} bench_setup;

/* Checks the cell's variants, times those that are right, and returns the cell's record. Fails if
 * a header's output is wrong. Any other variant that is wrong is recorded, and not timed. */
json *run_cell(const cell *of, const bench_setup *with, failure *why);
