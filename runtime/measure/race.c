#include "measure/race.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* For one thread. No core comes near, so a faster kernel has skipped its work. */
#define MAX_BYTES_PER_NS 4000

enum { NOBODY = -1, FINALISTS = 5 };

typedef struct {
    race *contest;
    bench on;
    entrant floor;
    entrant *entrants; /* by runner */
    rope_plan *plans;
    samples (*history)[STAGE_FINAL + 1]; /* by runner and stage */
    entrant **field; /* those still in, the best first; with room for the floor and a twin */
    int count;
} heat;

static int by_doubt(const void *a, const void *b, void *runners) {
    const int i = *(const int *)a, j = *(const int *)b;
    const double x = ((runner *)runners)[i].doubt, y = ((runner *)runners)[j].doubt;
    return x != y ? (x > y) - (x < y) : i - j;
}

/* Entering a runner costs a sample or two, and so do its screening and counting. */
static void enter_runners(heat *h) {
    race *contest = h->contest;
    int *order = memory_zeroed(contest->count, sizeof *order);
    for (int i = 0; i < contest->count; i++)
        order[i] = i;
    qsort_r(order, contest->count, sizeof *order, by_doubt, contest->runners);
    const double deadline = clock_share(contest->deadline, 0.15);
    for (int next = 0; next < contest->count && (!h->count || clock_now() < deadline); next++) {
        const int i = order[next];
        if (!contest->runners[i].kernel)
            continue;
        const subject who = {.kernel = contest->runners[i].kernel};
        h->entrants[i] = entrant_prepare(&h->on, ENTRANT_SUBJECT, i, who, &h->plans[i]);
        h->field[h->count++] = &h->entrants[i];
    }
    free(order);
}

static int by_score(const void *a, const void *b, void *scores) {
    const double x = ((double *)scores)[(*(entrant *const *)a)->id];
    const double y = ((double *)scores)[(*(entrant *const *)b)->id];
    return (x > y) - (x < y);
}

static void sort_field(heat *h) {
    const samples **timed = memory_zeroed(h->count, sizeof(const samples *));
    double *scores = memory_zeroed(h->count, sizeof *scores);
    double *by_id = memory_zeroed(h->contest->count, sizeof *by_id);
    for (int i = 0; i < h->count; i++)
        timed[i] = &h->field[i]->timed;
    stats_scores(timed, h->count, scores);
    for (int i = 0; i < h->count; i++)
        by_id[h->field[i]->id] = scores[i];
    qsort_r(h->field, h->count, sizeof(entrant *), by_score, by_id);
    free(timed), free(scores), free(by_id);
}

/* Times the field beside the floor and `extra`, records it, and ranks it. */
static void run_stage(heat *h, race_stage stage, int rounds, double share, entrant *extra) {
    race *contest = h->contest;
    entrant **all = memory_zeroed(h->count + 2, sizeof(entrant *));
    for (int i = 0; i < h->count; i++)
        all[i] = h->field[i];
    all[h->count] = &h->floor;
    all[h->count + 1] = extra;
    rounds_run(&h->on, all, h->count + 1 + (extra != NULL), rounds,
               clock_share(contest->deadline, share));
    free(all);

    const double least = scenario_traffic(&contest->what, contest->tokens) / MAX_BYTES_PER_NS /
                         contest->where.threads;
    int kept = 0;
    for (int i = 0; i < h->count; i++) {
        runner *one = &contest->runners[h->field[i]->id];
        one->stage = stage;
        one->timed = h->history[h->field[i]->id][stage] = h->field[i]->timed;
        one->floor_ratio = stats_ratio(&one->timed, &h->floor.timed).median;
        one->impossible = stats_median(&one->timed).median < least;
        if (!one->impossible)
            h->field[kept++] = h->field[i];
    }
    h->count = kept;
    sort_field(h);
}

static void count_events(heat *h) {
    h->on.seen->current = NOBODY;
    counters *opened = counters_open();
    for (int i = 0; i < h->count; i++) {
        double *counts = h->contest->runners[h->field[i]->id].counts;
        counters_measure(opened, entrant_run, h->field[i], counts);
        for (int event = 0; event < COUNTER_COUNT; event++)
            counts[event] /= h->field[i]->repeats;
    }
    h->contest->counting = counters_describe(opened);
    counters_close(opened);
}

/* The leader runs twice, which measures the noise. */
static void run_final(heat *h) {
    race *contest = h->contest;
    const entrant *leader = h->field[0];
    entrant twin = *leader;
    run_stage(h, STAGE_FINAL, MAX_ROUNDS, 0.95, &twin);
    contest->noise = stats_noise(&leader->timed, &twin.timed);
    contest->drift = stats_drift(&h->floor.timed);
    if (!h->count)
        return;
    finalist finalists[FINALISTS];
    for (int i = 0; i < h->count; i++) {
        const runner *one = &contest->runners[h->field[i]->id];
        finalists[i] = (finalist){&one->timed, one->kernel->tabled, one->size, false};
    }
    contest->winner = h->field[stats_pick(finalists, h->count, contest->noise)]->id;
    for (int i = 0; i < h->count; i++)
        contest->runners[h->field[i]->id].tied = finalists[i].tied;
    /* The winner ran in every stage, so each runner has rounds in common with it. */
    for (runner *one = contest->runners; one < contest->runners + contest->count; one++)
        if (one->stage != STAGE_NONE)
            one->over_winner = stats_ratio(&one->timed, &h->history[contest->winner][one->stage]);
}

static const rope_kernel *first_kernel(const race *contest) {
    for (int i = 0; i < contest->count; i++)
        if (contest->runners[i].kernel)
            return contest->runners[i].kernel;
    return NULL;
}

void race_run(void *context) {
    race *contest = context;
    contest->winner = contest->seen.current = NOBODY;
    heat h = {.contest = contest,
              .on = {.against = contest->against,
                     .team = crew_open(contest->where),
                     .seen = &contest->seen,
                     .random = contest->seed},
              .entrants = memory_zeroed(contest->count, sizeof(entrant)),
              .plans = memory_zeroed(contest->count, sizeof(rope_plan)),
              .history = memory_zeroed(contest->count, sizeof *h.history),
              .field = memory_zeroed(contest->count, sizeof(entrant *))};
    contest->seen.pinned = crew_is_pinned(h.on.team);
    workload_open(&h.on.load, &contest->what, contest->tokens, first_kernel(contest));
    const double wall = clock_now(), cpu = clock_seconds(CLOCK_THREAD_CPUTIME_ID);

    h.floor = entrant_prepare(&h.on, ENTRANT_FLOOR, NOBODY, (subject){0}, NULL);
    enter_runners(&h);
    run_stage(&h, STAGE_SCREEN, 5, 0.3, NULL);
    count_events(&h);
    h.count = rope_min(h.count, 16);
    run_stage(&h, STAGE_HEAT, 21, 0.4, NULL);
    h.count = rope_min(h.count, FINALISTS);
    if (h.count)
        run_final(&h);

    contest->cpu_share = (clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu) / (clock_now() - wall);
    contest->sound = workload_is_sound(&h.on.load);
    crew_close(h.on.team);
    workload_close(&h.on.load);
    free(h.entrants), free(h.plans), free(h.history), free(h.field);
}
