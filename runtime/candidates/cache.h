/* Compiled modules, kept under a key made of everything that went into them. */
#pragma once

#include "candidates/build_context.h"

#include <stdint.h>

/* The loaded module, or NULL if it is missing or damaged. */
void *cache_load(const build_context *builder, uint64_t key);

/* Seals a new module with a checksum, loads it and moves it into the cache. */
void *cache_adopt(const build_context *builder, uint64_t key, const char *module, failure *why);
