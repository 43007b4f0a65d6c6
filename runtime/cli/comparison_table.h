#pragma once

#include "results/comparison.h"

/* The machines and their lineups, on standard output. */
void table_print(const comparison *among);
