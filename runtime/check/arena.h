/* Buffers between pages that fault when touched. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Every byte is 0xff, a NaN in all formats. The buffer touches the page after it or the one
 * before it. It lives until arena_release. Messages call it `name`. */
void *arena_take(const char *name, size_t bytes, bool at_end) __attribute__((returns_nonnull));
void arena_release(void);

/* Copies every buffer, just before the call that is checked. */
void arena_snapshot(void);

/* The same place in the copy. */
char *arena_before(const void *address);

/* The name of a buffer that differs from its copy, or NULL. */
const char *arena_changed(void);

/* Whether an address lies in a guard page. Safe in a signal handler. */
bool arena_guards(const void *address);
