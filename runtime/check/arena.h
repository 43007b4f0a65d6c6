/* Buffers between pages that fault when touched. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Every byte is 0xff, a NaN in all formats. The buffer touches the page after it or the one
 * before it. It lives until arena_release. */
void *arena_take(size_t bytes, bool at_end) __attribute__((returns_nonnull));
void arena_release(void);

/* Whether an address lies in a guard page. Safe in a signal handler. */
bool arena_guards(const void *address);
