#include "base/memory.h"

#include "base/failure.h"

#include <stdio.h>

void *memory_checked(void *allocated) {
    if (!allocated) {
        fputs("ropetune: out of memory\n", stderr);
        exit(FAILED_RUN);
    }
    return allocated;
}

void *memory_zeroed(size_t count, size_t size) {
    return memory_checked(calloc(count ? count : 1, size));
}
