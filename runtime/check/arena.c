#include "check/arena.h"

#include "base/memory.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD_BYTES = 1 << 16 }; /* a whole number of pages everywhere */

typedef struct {
    const char *name;
    char *mapping, *data, *copy;
    size_t mapped_bytes, bytes;
} guarded;

static guarded taken[24];
static int taken_count;

void *arena_take(const char *name, size_t bytes, bool at_end) {
    assert(taken_count < COUNT_OF(taken));
    const size_t usable = (bytes / GUARD_BYTES + 1) * GUARD_BYTES;
    const size_t total = usable + 2 * (size_t)GUARD_BYTES;
    char *start = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const bool opened =
        start != MAP_FAILED && mprotect(start + GUARD_BYTES, usable, PROT_READ | PROT_WRITE) == 0;
    start = memory_checked(opened ? start : NULL);
    char *data = start + GUARD_BYTES + (at_end ? usable - bytes : 0);
    taken[taken_count++] = (guarded){name, start, data, NULL, total, bytes};
    return memset(data, 0xff, bytes);
}

void arena_release(void) {
    while (taken_count > 0) {
        const guarded *last = &taken[--taken_count];
        munmap(last->mapping, last->mapped_bytes);
        free(last->copy);
    }
}

void arena_snapshot(void) {
    for (guarded *each = taken; each < taken + taken_count; each++)
        each->copy = memcpy(memory_checked(malloc(each->bytes + 1)), each->data, each->bytes);
}

static const guarded *owner_of(const void *address) {
    for (const guarded *each = taken; each < taken + taken_count; each++)
        if ((uintptr_t)address - (uintptr_t)each->mapping < each->mapped_bytes)
            return each;
    return NULL;
}

char *arena_before(const void *address) {
    const guarded *owner = owner_of(address);
    return owner->copy + ((const char *)address - owner->data);
}

const char *arena_changed(void) {
    for (const guarded *each = taken; each < taken + taken_count; each++)
        if (each->copy && memcmp(each->data, each->copy, each->bytes) != 0)
            return each->name;
    return NULL;
}

bool arena_guards(const void *address) { return owner_of(address) != NULL; }
