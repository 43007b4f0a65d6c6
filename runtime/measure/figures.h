/* Timings as JSON, for result.json and bench.json. */
#pragma once

#include "base/json.h"
#include "measure/stats.h"

json *figure_record(double value); /* four significant digits; null unless it is finite */
json *figures_record(const double *values, int count);
json *samples_record(const samples *timed);

/* [median, low, high], and back. What is missing reads as NAN. */
json *estimate_record(estimate of);
estimate estimate_at(const json *map, const char *key);
