#pragma once

#include "results/comparison.h"

/* What gen/report.py turns into the page: the results, and every figure that compares them. */
json *report_request(const comparison *among);
