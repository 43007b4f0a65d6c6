/* Merges results into the one that gen/header.py renders; docs/comparing.md gives the rules. */
#pragma once

#include "results/comparison.h"

/* A header describes one valid model: the same specs on the same layers, whatever its name. */
bool fleet_check_models(const result_set *set, failure *why);

/* The request for `gen available`: each distinct candidate, with its problem and axes. */
json *fleet_candidates(const result_set *set);

/* `available` is that request's answer. Appends to `notes` what was passed over, and why. */
json *fleet_merge(const comparison *among, const json *available, json *notes);
