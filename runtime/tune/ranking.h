/* Ranks one problem's surviving candidates at each of its sizes. */
#pragma once

#include "measure/tuning_case.h"
#include "tune/candidate_set.h"

typedef struct {
    const problem *of;
    candidate **entered; /* all of the problem's candidates; each case has a place for each */
    int count;
    tuning_case *cases; /* one for each size */
} ranking;

/* `common` has the placement, the floor, the seed and the deadline for all of the cases. A
 * candidate that crashes, hangs or is impossibly fast is rejected, and all cases are run again. */
bool ranking_run(ranking *made, candidate_set *set, const problem *of, const tuning_case *common,
                 failure *why);
void ranking_free(ranking *made);
