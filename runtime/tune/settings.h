/* What a run was asked for. */
#pragma once

#include "model/model.h"

#include <stdint.h>

#define HEADER_FILE "rope_tuned.h"
#define RESULT_FILE "result.json"
#define RESULT_FORMAT 1
#define MAX_REGIMES 8
#define MAX_COMPILERS 4
#define MAX_TOKENS (1 << 20)

typedef struct {
    const model *model;
    unsigned dtypes, layouts, ops; /* a bit for each value of the enum */
    unsigned f32_ops;              /* further operations, for f32 alone */
    int tokens[MAX_REGIMES];       /* ascending */
    int regimes;
    int shift_tokens; /* in place of the last, since a shift has only K; 0: the same */
    int threads;
    const char *compilers[MAX_COMPILERS];
    int compiler_count;
    const char *max_isa; /* may be NULL */
    double budget;       /* seconds */
    uint64_t seed;
    const char *prefix, *out;
    const char *cache; /* may be NULL */
} settings;
