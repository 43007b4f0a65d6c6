/* The candidates of a search under one compiler: generated, compiled and checked. */
#pragma once

#include "candidates/targets.h"
#include "ops/problems.h"

typedef enum {
    OUTCOME_SKIPPED, /* the budget ran out first */
    OUTCOME_PASSED,
    OUTCOME_COMPILE_ERROR,
    OUTCOME_WRONG,
    OUTCOME_OVERRUN,
    OUTCOME_CRASH,
    OUTCOME_TIMEOUT
} outcome;

extern const char *const outcome_names[OUTCOME_TIMEOUT + 1];

typedef struct {
    const json *entry; /* in the manifest, with the fields of gen/candidate.py's Candidate */
    const problem *solves;
    probed_target *isa;
    bool is_fallback;
    bool essential; /* in the first problem's search on its best target, which no budget cuts */
    rope_kernel kernel;
    outcome outcome;
    char detail[240];
    double error;
} candidate;

typedef struct {
    json *manifest;
    build built;
    candidate *each; /* in the order in which a short budget is spent */
    int count;
} candidate_set;

/* After `last_start`, compiles only what is essential. */
bool candidate_set_build(candidate_set *made, const build_context *builder, const compiler *cc,
                         target_list *targets, const problem_list *problems, double last_start,
                         failure *why);
void candidate_set_free(candidate_set *made);

void candidate_mark(candidate *one, outcome found, const char *detail);

/* Records how a child that ran the candidate died. */
void candidate_blame(candidate *one, const child *ended);

/* Gives each compiled candidate its outcome. Past `last_start`, only fallbacks and essential ones
 * are checked. A target whose fallback fails is marked as failed, with all its candidates. */
bool gating_check_candidates(candidate_set *set, uint64_t seed, int jobs, double last_start,
                             failure *why);

/* In a child: if a guard page is touched, says so in the report and exits. */
void gating_watch_guards(gate_report *report);
