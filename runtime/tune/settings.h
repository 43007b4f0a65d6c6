/* What a run was asked for. */
#pragma once

#include "ops/problems.h"

#define HEADER_FILE "rope_tuned.h"
#define RESULT_FILE "result.json"
#define REPORT_FILE "report.html"
#define RESULT_FORMAT 2
#define MAX_RESULT_BYTES (64 << 20)
#define MAX_COMPILERS 4

typedef struct {
    const model *model;
    problem_list problems;
    int threads;
    const char *compilers[MAX_COMPILERS];
    int compiler_count;
    const char *max_isa; /* may be NULL */
    double budget;       /* seconds */
    uint64_t seed;
    const char *prefix, *out;
    const char *cache; /* may be NULL */
} settings;
