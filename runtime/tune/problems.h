/* The distinct problems that a model and the settings pose. */
#pragma once

#include "measure/workload.h"
#include "tune/settings.h"

typedef struct {
    scenario what;
    int spec_index; /* the first of the model's specs that poses it */
    int pairs, distance;
} problem;

/* A new array. Specs that differ only in frequencies or head counts share their problems. */
problem *problems_list(const settings *asked, int *count);

/* The size of its contest number `regime`. */
int problem_tokens(const problem *posed, const settings *asked, int regime);

/* {"op", "dtype", "layout", "pairs", "distance", and the shape that it is timed at} */
json *problem_record(const problem *posed);

/* "f16 half", with the operation in front unless it is the rotation. Valid until the next call. */
const char *problem_label(const problem *posed);
