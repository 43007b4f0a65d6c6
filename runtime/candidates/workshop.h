/* Where sources are generated and compiled: the cache, and this run's folder within it. */
#pragma once

#include "base/scratch.h"

typedef struct {
    char *cache;
    scratch folder;
    int jobs; /* compilers at once */
} workshop;

/* `cache` may be NULL, for $XDG_CACHE_HOME/ropetune or ~/.cache/ropetune. */
bool workshop_open(workshop *shop, const char *cache, int jobs, failure *why);
void workshop_close(workshop *shop);
