/* Whether counts can be true. */
#include "host/events.h"

#include <math.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Well above what any core does in a cycle: instructions retired, or cache lines fetched. */
enum { MAX_PER_CYCLE = 16 };

/* A comparison with NAN is false, so a missing counter never counts against another. */
void discard_implausible(double counts[COUNTER_COUNT]) {
    for (int id = 0; id < COUNTER_COUNT; id++) {
        const bool never_zero = id == COUNTER_CYCLES || id == COUNTER_INSTRUCTIONS;
        if (counts[id] < 0 || (never_zero && counts[id] == 0))
            counts[id] = NAN;
    }
    if (counts[COUNTER_INSTRUCTIONS] > MAX_PER_CYCLE * counts[COUNTER_CYCLES]) {
        /* Either may be the wrong one. */
        counts[COUNTER_INSTRUCTIONS] = NAN;
        counts[COUNTER_CYCLES] = NAN;
    }
    if (counts[COUNTER_BRANCH_MISSES] > counts[COUNTER_INSTRUCTIONS])
        counts[COUNTER_BRANCH_MISSES] = NAN;
    for (int id = COUNTER_L1D_MISSES; id <= COUNTER_LLC_MISSES; id++)
        if (counts[id] > MAX_PER_CYCLE * counts[COUNTER_CYCLES])
            counts[id] = NAN;
}

enum { NOP_ROUNDS = 4096, NOPS = 256 * NOP_ROUNDS, LINES = 4096, BRANCHES = 32768 };
enum { SLEEPS = 3, PAGES = 32 };

/* Assembly, so that the count depends neither on the compiler nor on its flags. */
static void run_nops(void *unused) {
    (void)unused;
    for (int i = 0; i < NOP_ROUNDS; i++)
        __asm__ volatile(".rept 256\n nop\n .endr");
}

static void evict(const volatile void *line) {
#if defined(__x86_64__)
    __asm__ volatile("clflush (%0)\n mfence" : : "r"(line) : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0\n dsb ish" : : "r"(line) : "memory");
#else
    /* The lines still overflow level 1, but the last level's counter may fail its check. */
    (void)line;
#endif
}

static void miss_caches(void *unused) {
    (void)unused;
    static _Alignas(64) volatile char lines[LINES][64];
    unsigned line = 0;
    for (int i = 0; i < LINES; i++) {
        evict(lines[line]);
        lines[line][0]++;
        /* This generator visits every line once, in an order that no prefetcher follows. */
        line = (line * 1229 + 1) % LINES;
    }
}

static void miss_branches(void *unused) {
    (void)unused;
    static uint64_t state; /* carries on, so that a predictor cannot learn from an earlier run */
    for (int i = 0; i < BRANCHES; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        if (state >> 63)
            __asm__ volatile("nop"); /* cannot become a conditional move */
    }
}

static void sleep_briefly(void *unused) {
    (void)unused;
    for (int i = 0; i < SLEEPS; i++)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static void touch_new_pages(void *unused) {
    (void)unused;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < PAGES; i++) { /* one at a time, or a huge page could serve them all */
        char *fresh = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (fresh == MAP_FAILED)
            return;
        *(volatile char *)fresh = 1;
        munmap(fresh, page);
    }
}

/* Cycles are expected of a core that retires four nops in each. */
const known_loop known_loops[COUNTER_COUNT] = {
    [COUNTER_CYCLES] = {run_nops, 0.25 * NOPS, 0.25, 12}, /* 16 nops a cycle to 3 cycles a nop */
    [COUNTER_INSTRUCTIONS] = {run_nops, NOPS, 0.9, 1.5},
    /* Prefetches hide misses on some cores, and add to them on others. */
    [COUNTER_L1D_MISSES] = {miss_caches, LINES, 0.1, 8},
    [COUNTER_LLC_MISSES] = {miss_caches, LINES, 0.1, 8},
    [COUNTER_BRANCH_MISSES] = {miss_branches, 0.5 * BRANCHES, 0.25, 4},
    [COUNTER_CONTEXT_SWITCHES] = {sleep_briefly, SLEEPS, 0.3, 100}, /* other processes add more */
    [COUNTER_PAGE_FAULTS] = {touch_new_pages, PAGES, 0.9, 8},
};
