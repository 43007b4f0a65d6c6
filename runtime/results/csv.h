#pragma once

#include "results/lineup.h"

#include <stdio.h>

/* A row for every candidate in every contest, with a column for each axis and counter found. */
void csv_write(FILE *out, const comparison *among);
