#pragma once

#include "results/comparison.h"

#include <stdio.h>

/* A row for every candidate in every tuning case, with a column for each axis and counter found. */
void csv_write(FILE *out, const comparison *among);
