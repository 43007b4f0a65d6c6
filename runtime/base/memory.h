/* Allocation of small things, which ends the program rather than returning NULL. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

/* Passes on what an allocating library call returned. */
void *memory_checked(void *allocated) __attribute__((returns_nonnull));

/* Before a local variable, which must have an initial value: when it goes out of scope, `close` is
 * called with its address. AUTO_FREE frees a pointer. */
#define AUTO_CLOSE(close) __attribute__((cleanup(close)))
#define AUTO_FREE AUTO_CLOSE(memory_free_at)
static inline void memory_free_at(void *pointer) { free(*(void **)pointer); }
