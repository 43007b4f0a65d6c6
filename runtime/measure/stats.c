#include "measure/stats.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

#define MAX_CONCESSION 0.02 /* of speed, for simplicity's sake, however noisy the machine */

static int ascending(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorts the values. */
static estimate estimate_of(double *values, int count) {
    if (count < 1)
        return (estimate){NAN, NAN, NAN};
    qsort(values, count, sizeof *values, ascending);
    int outside = 0; /* on each side: as many as a fair coin gives with a chance of 2.5% at most */
    double term = pow(0.5, count), tail = term;
    while (outside < count / 2) {
        term *= (double)(count - outside) / (outside + 1);
        tail += term;
        if (tail > 0.025)
            break;
        outside++;
    }
    return (estimate){(values[(count - 1) / 2] + values[count / 2]) / 2, values[outside],
                      values[count - 1 - outside]};
}

static estimate estimate_range(const samples *of, int first, int count) {
    double values[MAX_ROUNDS];
    for (int i = 0; i < count; i++)
        values[i] = of->ns[first + i];
    return estimate_of(values, count);
}

estimate stats_median(const samples *of) { return estimate_range(of, 0, of->count); }

estimate stats_ratio(const samples *a, const samples *b) {
    const int count = a->count < b->count ? a->count : b->count;
    double ratios[MAX_ROUNDS];
    for (int i = 0; i < count; i++)
        ratios[i] = (double)a->ns[i] / b->ns[i];
    return estimate_of(ratios, count);
}

void stats_scores(const samples *const *variants, int count, double *scores) {
    AUTO_FREE double *round = memory_zeroed(count, sizeof *round);
    samples typical = {count ? variants[0]->count : 0, {0}};
    for (int r = 0; r < typical.count; r++) {
        for (int i = 0; i < count; i++)
            round[i] = variants[i]->ns[r];
        typical.ns[r] = (float)estimate_of(round, count).median;
    }
    for (int i = 0; i < count; i++)
        scores[i] = stats_ratio(variants[i], &typical).median;
}

double stats_noise(const samples *a, const samples *again) {
    const estimate ratio = stats_ratio(a, again);
    return fmax(fabs(ratio.low - 1), fabs(ratio.high - 1));
}

double stats_drift(const samples *control) {
    const int third = control->count / 3;
    return estimate_range(control, control->count - third, third).median /
               estimate_range(control, 0, third).median -
           1;
}

static bool simpler(const finalist *a, const finalist *b, bool faster) {
    if (a->needs_memory != b->needs_memory)
        return !a->needs_memory;
    return a->size != b->size ? a->size < b->size : faster;
}

int stats_pick(finalist *finalists, int count, double noise) {
    AUTO_FREE const samples **variants = memory_zeroed(count, sizeof(const samples *));
    AUTO_FREE double *scores = memory_zeroed(count, sizeof *scores);
    for (int i = 0; i < count; i++)
        variants[i] = finalists[i].timed;
    stats_scores(variants, count, scores);
    int fastest = 0;
    for (int i = 1; i < count; i++)
        fastest = scores[i] < scores[fastest] ? i : fastest;

    int winner = fastest;
    for (int i = 0; i < count; i++) {
        const estimate ratio = stats_ratio(variants[i], variants[fastest]);
        finalists[i].tied = ratio.low <= 1 || ratio.median <= 1 + noise;
        if (finalists[i].tied && ratio.high <= 1 + MAX_CONCESSION &&
            simpler(&finalists[i], &finalists[winner], scores[i] < scores[winner]))
            winner = i;
    }
    return winner;
}
