/* Which of the measured candidates a header should run. */
#pragma once

#include "results/lineup.h"

/* `available` maps the name of each candidate that can be built today to its axes. These return a
 * name, or NULL if nothing that was timed is available. */

/* The entry's winner, or else its fastest available candidate. */
const char *choice_own(const entry *one, const json *available);

/* The candidate that loses least, as a geometric mean, on the lineup's setups that have the same
 * family of compiler as `like` and can run `target`. It must have been timed on half of them and
 * rejected on none. NULL too if that is of a lesser target, whose own choice then serves. */
const char *choice_common(const lineup *line, const setup *like, const char *target,
                          const json *available);
