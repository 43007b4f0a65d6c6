/* Statistics of timed samples. These are pure functions. */
#pragma once

#include <stdbool.h>

#define MAX_ROUNDS 63

/* Nanoseconds a call, one sample a round; samples of the same round are paired. */
typedef struct {
    int count;
    float ns[MAX_ROUNDS];
} samples;

/* A median and its 95% confidence interval, from order statistics: no distribution is assumed.
 * Under six values the interval is their range. */
typedef struct {
    double median, low, high;
} estimate;

estimate stats_median(const samples *of);

/* Of a / b, round by round. */
estimate stats_ratio(const samples *a, const samples *b);

/* For each of `count` variants, its median time over that of a typical one in the same round. */
void stats_scores(const samples *const *variants, int count, double *scores);

/* How far from 1 the ratio of two entries of one kernel may plausibly be. */
double stats_noise(const samples *a, const samples *again);

/* The last third's median over the first third's, minus 1. */
double stats_drift(const samples *control);

typedef struct {
    const samples *timed;
    bool needs_memory;
    int size;  /* of its code */
    bool tied; /* out: no difference from the fastest was found */
} finalist;

/* Marks the ties, and returns the winner: of those tied and surely within 2% of the fastest, one
 * that needs no memory, then the smallest, then the fastest. */
int stats_pick(finalist *finalists, int count, double noise);
