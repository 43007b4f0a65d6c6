/* Races one problem's surviving candidates at each token count. */
#pragma once

#include "measure/race.h"
#include "tune/field.h"

typedef struct {
    const problem *posed;
    candidate **entered; /* all of the problem's candidates; a race has a runner for each */
    int count;
    race *races; /* one for each token count */
    int race_count;
} contests;

typedef struct {
    const settings *asked;
    placement where;
    baselines against;
    double deadline;
} contest_rules;

/* A candidate that crashes, hangs or is impossibly fast here loses its pass, and the problem's
 * races are run again without it. */
bool contests_run(contests *held, field *candidates, const problem *posed, contest_rules rules,
                  failure *why);
void contests_free(contests *held);
