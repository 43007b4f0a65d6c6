/* Merges results into the one that gen/header.py renders; docs/comparing.md gives the rules. */
#pragma once

#include "results/comparison.h"

/* A header describes one valid model: the same specs on the same layers, whatever its name. */
bool fleet_check_models(const result_set *set, failure *why);

/* The request for `gen available`: each distinct candidate, with its problem and axes. */
json *fleet_candidates(const result_set *set);

/* `available` is that request's answer. Appends to `notes` what was passed over, and why. */
json *fleet_merge(const comparison *among, const json *available, json *notes);

/* Which of the measured candidates a header should run: a name in `available`, or NULL. */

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
