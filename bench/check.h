/* Compares what a contender writes with the long double reference. */
#pragma once

#include "contender.h"

typedef struct {
    bool passed;
    /* The largest error in a call from each checked start, as a share of its pair's length. */
    double errors[CHECKED_STARTS];
    double seconds; /* of the quickest call */
} verdict;

/* `who` makes one call a run. */
verdict check_contender(contender *who);
