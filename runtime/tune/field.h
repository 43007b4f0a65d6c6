/* The candidates of a search: generated, compiled and put through the gate. */
#pragma once

#include "candidates/targets.h"
#include "check/gate.h"
#include "tune/problems.h"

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
    const json *entry; /* in the manifest */
    const problem *posed;
    probed_target *isa;
    bool general; /* the kernel that the header falls back on */
    int place;    /* among its problem's candidates for this target */
    rope_kernel kernel;
    outcome outcome;
    char detail[240];
    double error;
} candidate;

typedef struct {
    json *manifest;
    build built;
    candidate *each; /* the likeliest to win first, spread over the problems */
    int count;
} field;

typedef struct {
    const workshop *shop;
    const compiler *cc;
    target_list *targets;
    const problem *problems;
    int problem_count;
} field_request;

/* Starts no compiler after `last_start`. */
bool field_build(field *made, field_request request, double last_start, failure *why);
void field_free(field *made);

/* Records how a child that ran the candidate died. */
void candidate_blame(candidate *one, const child *ended);
