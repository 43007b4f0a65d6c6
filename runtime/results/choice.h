/* Which of the measured candidates a header should run. */
#pragma once

#include "results/comparison.h"

/* `available` is the answer of gen/available.py. The choices are names in it, or NULL for none. */

/* Whether the candidate of that name is still in the search space. */
bool choice_exists(const json *available, const char *name);

/* The entry's winner. If that is gone: the fastest that exists, if it lost little; or else the
 * winner's name all the same, which then stands for its nearest relative. */
const char *choice_own(const entry *one, const json *available);

/* The candidate that loses least, as a geometric mean, on the row's setups that have the same
 * family of compiler as `like` and can run `target`. It must have been timed on half of them and
 * rejected on none. NULL too if that is of a lesser target, whose own choice then serves. */
const char *choice_common(const comparison_row *row, const setup *like, const char *target,
                          const json *available);
