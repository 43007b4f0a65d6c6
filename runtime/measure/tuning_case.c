#include "measure/tuning_case.h"

#include "base/clock.h"

/* For one thread. No core comes near, so a faster kernel has skipped its work. */
#define MAX_BYTES_PER_NS 4000

enum { NOBODY = -1, SHORTLISTED = 16, FINALISTS = 5 };

typedef struct {
    tuning_case *of;
    workload *load;
    timed_variant floor;
    timed_variant *variants;             /* by candidate */
    samples (*history)[STAGE_FINAL + 1]; /* by candidate and stage */
    timed_variant **remaining;           /* the best first */
    int count;
} measurement;

static int by_priority(const void *a, const void *b, void *context) {
    const timed_candidate *candidates = context;
    const int i = *(const int *)a, j = *(const int *)b;
    const double x = candidates[i].priority, y = candidates[j].priority;
    return x != y ? (x < y) - (x > y) : i - j;
}

/* Entering a candidate costs a sample or two, and so do its screening and counting. */
static void enter_candidates(measurement *m) {
    tuning_case *of = m->of;
    AUTO_FREE int *order = memory_zeroed(of->count, sizeof *order);
    for (int i = 0; i < of->count; i++)
        order[i] = i;
    qsort_r(order, of->count, sizeof *order, by_priority, of->candidates);
    const double deadline = clock_share(of->deadline, 0.15);
    for (int next = 0; next < of->count; next++) {
        const int i = order[next];
        const timed_candidate *one = &of->candidates[i];
        if (!one->kernel || (m->count && !one->essential && clock_now() > deadline))
            continue;
        of->state.current = i;
        m->variants[i] = rounds_enter(variant_of_subject(m->load, (subject){.kernel = one->kernel}),
                                      i, &of->state);
        m->remaining[m->count++] = &m->variants[i];
    }
}

static int by_score(const void *a, const void *b, void *scores) {
    const double x = ((double *)scores)[(*(timed_variant *const *)a)->id];
    const double y = ((double *)scores)[(*(timed_variant *const *)b)->id];
    return (x > y) - (x < y);
}

static void sort_remaining(measurement *m) {
    AUTO_FREE const samples **timed = memory_zeroed(m->count, sizeof(const samples *));
    AUTO_FREE double *scores = memory_zeroed(m->count, sizeof *scores);
    AUTO_FREE double *by_id = memory_zeroed(m->of->count, sizeof *by_id);
    for (int i = 0; i < m->count; i++)
        timed[i] = &m->remaining[i]->timed;
    stats_scores(timed, m->count, scores);
    for (int i = 0; i < m->count; i++)
        by_id[m->remaining[i]->id] = scores[i];
    qsort_r(m->remaining, m->count, sizeof(timed_variant *), by_score, by_id);
}

/* Times those that remain beside the floor and `extra`, records them, and ranks them. */
static void run_stage(measurement *m, timing_stage stage, int rounds, double share,
                      timed_variant *extra) {
    tuning_case *of = m->of;
    AUTO_FREE timed_variant **all = memory_zeroed(m->count + 2, sizeof(timed_variant *));
    for (int i = 0; i < m->count; i++)
        all[i] = m->remaining[i];
    all[m->count] = &m->floor;
    all[m->count + 1] = extra;
    rounds_run(all, m->count + 1 + (extra != NULL), rounds, clock_share(of->deadline, share));

    const double least =
        scenario_footprint(&of->what).traffic / MAX_BYTES_PER_NS / of->where.threads;
    int kept = 0;
    for (int i = 0; i < m->count; i++) {
        const int id = m->remaining[i]->id;
        timed_candidate *one = &of->candidates[id];
        one->stage = stage;
        one->timed = m->history[id][stage] = m->remaining[i]->timed;
        one->floor_ratio = stats_ratio(&one->timed, &m->floor.timed).median;
        one->impossible = stats_median(&one->timed).median < least;
        if (!one->impossible)
            m->remaining[kept++] = m->remaining[i];
    }
    m->count = kept;
    sort_remaining(m);
}

static void count_events(measurement *m) {
    m->of->state.current = NOBODY;
    counters *opened = counters_open();
    for (int i = 0; i < m->count; i++) {
        double *counts = m->of->candidates[m->remaining[i]->id].counts;
        counters_measure(opened, rounds_repeat, m->remaining[i], counts);
        for (int event = 0; event < COUNTER_COUNT; event++)
            counts[event] /= m->remaining[i]->repeats;
    }
    m->of->counting = counters_describe(opened);
    counters_close(opened);
}

/* The fastest so far is timed twice, which measures the noise. */
static void run_final(measurement *m) {
    tuning_case *of = m->of;
    const timed_variant *fastest = m->remaining[0];
    timed_variant again = *fastest;
    run_stage(m, STAGE_FINAL, MAX_ROUNDS, 0.95, &again);
    of->noise = stats_noise(&fastest->timed, &again.timed);
    of->drift = stats_drift(&m->floor.timed);
    if (!m->count)
        return;
    finalist finalists[FINALISTS];
    for (int i = 0; i < m->count; i++) {
        const timed_candidate *one = &of->candidates[m->remaining[i]->id];
        finalists[i] = (finalist){&one->timed, one->needs_memory, one->code_size, false};
    }
    of->winner = m->remaining[stats_pick(finalists, m->count, of->noise)]->id;
    for (int i = 0; i < m->count; i++)
        of->candidates[m->remaining[i]->id].tied = finalists[i].tied;
    /* The winner ran in every stage, so each candidate has rounds in common with it. */
    for (timed_candidate *one = of->candidates; one < of->candidates + of->count; one++)
        if (one->stage != STAGE_NONE)
            one->over_winner = stats_ratio(&one->timed, &m->history[of->winner][one->stage]);
}

void tuning_case_run(void *context) {
    tuning_case *of = context;
    thread_pool *pool = thread_pool_open(of->where);
    measurement m = {.of = of,
                     .load = workload_open(&of->what, pool),
                     .variants = memory_zeroed(of->count, sizeof(timed_variant)),
                     .history = memory_zeroed(of->count, sizeof *m.history),
                     .remaining = memory_zeroed(of->count, sizeof(timed_variant *))};
    of->state.pinned = thread_pool_is_pinned(pool);
    const double wall = clock_now(), cpu = clock_seconds(CLOCK_THREAD_CPUTIME_ID);

    variant floor;
    variant_of_baseline(&floor, m.load, of->floor, (subject){0});
    m.floor = rounds_enter(floor, NOBODY, &of->state);
    enter_candidates(&m);
    run_stage(&m, STAGE_SCREEN, 5, 0.3, NULL);
    count_events(&m);
    m.count = rope_min(m.count, SHORTLISTED);
    run_stage(&m, STAGE_SHORTLIST, 21, 0.4, NULL);
    m.count = rope_min(m.count, FINALISTS);
    if (m.count)
        run_final(&m);

    of->cpu_share = (clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu) / (clock_now() - wall);
    of->data_is_valid = workload_is_valid(m.load);
    workload_close(m.load);
    thread_pool_close(pool);
    free(m.variants);
    free(m.history);
    free(m.remaining);
}
