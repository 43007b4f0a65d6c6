/* Whether counts can be true. Pure functions. */
#pragma once

#include "host/counters.h"

/* Whether a count is near enough to what a known loop should give. */
bool count_is_plausible(counter_id id, double count, double expected);

/* Replaces with NAN the counts of one piece of work that are impossible, alone or together. */
void discard_implausible(double counts[COUNTER_COUNT]);
