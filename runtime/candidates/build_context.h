/* Where sources are generated and compiled: the cache, and this run's folder within it. */
#pragma once

#include "base/files.h"

#include <stdint.h>

typedef struct {
    char *cache;
    scratch folder;
    int jobs; /* compilers at once */
} build_context;

/* `cache` may be NULL, for $XDG_CACHE_HOME/ropetune or ~/.cache/ropetune. */
bool build_context_open(build_context *builder, const char *cache, int jobs, failure *why);
void build_context_close(build_context *builder);

/* The cache keeps compiled modules under a key made of everything that went into them. */

/* The loaded module, or NULL if it is missing or damaged. */
void *cache_load(const build_context *builder, uint64_t key);

/* Seals a new module with a checksum, loads it and moves it into the cache. */
void *cache_adopt(const build_context *builder, uint64_t key, const char *module, failure *why);
