/* Allocation of small things, which ends the program rather than returning NULL. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

/* Passes on what an allocating library call returned. */
void *memory_checked(void *allocated) __attribute__((returns_nonnull));
