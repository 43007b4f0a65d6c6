/* Results as text for the terminal. */
#pragma once

#include "base/json.h"
#include "results/comparison.h"

/* A run's table of winners, on standard output. */
void summary_print(const json *result);

/* Rejected candidates, failed targets, noise and missing counters, on standard error. */
void summary_warn(const json *result);

/* "12.3 us", in a static buffer. */
const char *summary_time(double ns);

/* The machines and their rows, on standard output. */
void table_print(const comparison *among);
