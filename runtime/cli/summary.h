/* What a run ends with, read from its result. */
#pragma once

#include "base/json.h"

/* The table of winners, on standard output. */
void summary_print(const json *result);

/* Rejected candidates, failed targets, noise and missing counters, on standard error. */
void summary_warn(const json *result);

/* "12.3 us", in a static buffer. */
const char *summary_time(double ns);
