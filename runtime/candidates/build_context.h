/* Where sources are generated and compiled: the cache, and this run's folder within it. */
#pragma once

#include "base/scratch.h"

typedef struct {
    char *cache;
    scratch folder;
    int jobs; /* compilers at once */
} build_context;

/* `cache` may be NULL, for $XDG_CACHE_HOME/ropetune or ~/.cache/ropetune. */
bool build_context_open(build_context *builder, const char *cache, int jobs, failure *why);
void build_context_close(build_context *builder);
