#pragma once

#include <time.h>

static inline double clock_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double clock_now(void) { return clock_seconds(CLOCK_MONOTONIC); }

/* The moment by which the given share of the time left before `deadline` has passed. */
static inline double clock_share(double deadline, double share) {
    const double now = clock_now();
    return now + share * (deadline - now);
}
