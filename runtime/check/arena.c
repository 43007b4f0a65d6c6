#include "check/arena.h"

#include "base/memory.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD_BYTES = 1 << 16 }; /* a whole number of pages everywhere */

static struct {
    char *start;
    size_t bytes;
} taken[16];
static int taken_count;

void *arena_take(size_t bytes, bool at_end) {
    assert(taken_count < COUNT_OF(taken));
    const size_t usable = (bytes / GUARD_BYTES + 1) * GUARD_BYTES;
    const size_t total = usable + 2 * (size_t)GUARD_BYTES;
    char *start = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const bool opened =
        start != MAP_FAILED && mprotect(start + GUARD_BYTES, usable, PROT_READ | PROT_WRITE) == 0;
    taken[taken_count].start = memory_checked(opened ? start : NULL);
    taken[taken_count++].bytes = total;
    return memset(start + GUARD_BYTES + (at_end ? usable - bytes : 0), 0xff, bytes);
}

void arena_release(void) {
    for (; taken_count > 0; taken_count--)
        munmap(taken[taken_count - 1].start, taken[taken_count - 1].bytes);
}

bool arena_guards(const void *address) {
    for (int i = 0; i < taken_count; i++)
        if ((uintptr_t)address - (uintptr_t)taken[i].start < taken[i].bytes)
            return true;
    return false;
}
