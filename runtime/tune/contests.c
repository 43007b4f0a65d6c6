#include "tune/contests.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GRACE_SECONDS = 600 }; /* a backstop: each call has a far shorter deadline of its own */

/* Bytes read and written: by a call that probably reaches RAM; by one of milliseconds. */
#define FAR_TRAFFIC 32e6
#define SLOW_TRAFFIC 64e6

/* How unlikely a candidate is to win; INFINITY keeps it out. Only large calls are too slow to try
 * them all. There, the best target's general kernel and those made for RAM go first, then each
 * kernel's best candidate at the size before, then the others that were near the best. */
static double doubt(const contests *held, int index, int entry) {
    const double traffic = scenario_traffic(&held->posed->what, held->races[index].tokens);
    const rope_kernel *kernel = &held->entered[entry]->kernel;
    if (kernel->weave > 1)
        return traffic < FAR_TRAFFIC ? INFINITY : -1;
    if (entry == 0)
        return -2;
    if (index == 0 || traffic < FAR_TRAFFIC || held->races[index - 1].tokens == 1)
        return 0;
    const runner *before = held->races[index - 1].runners;
    const double behind = before[entry].stage ? before[entry].over_winner.median : 3;
    if (traffic >= SLOW_TRAFFIC && behind > 1.3)
        return INFINITY;
    bool outdone = false;
    for (int i = 0; i < held->count; i++)
        outdone |= held->entered[i]->kernel.run == kernel->run && before[i].stage &&
                   before[i].over_winner.median < behind;
    return behind + outdone;
}

/* Whether another candidate does just the same at this size, with a longer block. That one runs,
 * since it carries over better to the sizes above. */
static bool has_twin(const contests *held, int entry, int tokens) {
    const rope_kernel *own = &held->entered[entry]->kernel;
    for (int i = 0; i < held->count && tokens <= own->block; i++) {
        const rope_kernel *other = &held->entered[i]->kernel;
        if (held->entered[i]->outcome == OUTCOME_PASSED && other->run == own->run &&
            other->tabled == own->tabled && other->block > own->block)
            return true;
    }
    return false;
}

/* What a candidate would add to the header. */
static int added_code(const contests *held, int index, const candidate *one) {
    for (const race *before = held->races; before < held->races + index; before++)
        if (held->entered[before->winner]->kernel.run == one->kernel.run)
            return 0;
    return json_int_at(one->entry, "size");
}

static void line_up(contests *held, int index, contest_rules rules) {
    race *contest = &held->races[index];
    *contest = (race){.what = held->posed->what,
                      .tokens = problem_tokens(held->posed, rules.asked, index),
                      .where = rules.where,
                      .against = rules.against,
                      .deadline = clock_share(rules.deadline, 1.0 / (held->race_count - index)),
                      .seed = rules.asked->seed,
                      .runners = contest->runners,
                      .count = held->count};
    for (int i = 0; i < held->count; i++) {
        candidate *one = held->entered[i];
        one->kernel.min_rows =
            index + 1; /* as in a header, only the first serves the smallest calls */
        const double unlikely = doubt(held, index, i);
        const bool runs = one->outcome == OUTCOME_PASSED && !has_twin(held, i, contest->tokens) &&
                          isfinite(unlikely);
        contest->runners[i] = (runner){.kernel = runs ? &one->kernel : NULL,
                                       .size = added_code(held, index, one),
                                       .doubt = unlikely};
        for (int event = 0; event < COUNTER_COUNT; event++)
            contest->runners[i].counts[event] = NAN;
    }
}

/* A kernel that misbehaves takes along the candidates that share its code. */
static void disqualify(contests *held, const candidate *culprit) {
    for (int i = 0; i < held->count; i++)
        if (held->entered[i] != culprit && held->entered[i]->kernel.run == culprit->kernel.run) {
            held->entered[i]->outcome = culprit->outcome;
            snprintf(held->entered[i]->detail, sizeof culprit->detail, "%s", culprit->detail);
        }
}

/* Whether anyone was at fault. */
static bool assign_blame(contests *held, const race *contest, const child *ended) {
    bool blamed = false;
    for (int i = 0; i < held->count; i++) {
        candidate *one = held->entered[i];
        if (ended->end != CHILD_SUCCEEDED && contest->seen.current == i) {
            candidate_blame(one, ended);
        } else if (contest->runners[i].impossible) {
            one->outcome = OUTCOME_WRONG;
            snprintf(one->detail, sizeof one->detail, "faster than any memory, so it skips work");
        } else {
            continue;
        }
        disqualify(held, one);
        blamed = true;
    }
    return blamed;
}

bool contests_run(contests *held, field *candidates, const problem *posed, contest_rules rules,
                  failure *why) {
    *held = (contests){.posed = posed,
                       .entered = memory_zeroed(candidates->count, sizeof(candidate *)),
                       .races = shared_zeroed(rules.asked->regimes, sizeof(race)),
                       .race_count = rules.asked->regimes};
    for (int i = 0; i < candidates->count; i++)
        if (candidates->each[i].posed == posed)
            held->entered[held->count++] = &candidates->each[i];
    for (int i = 0; i < held->race_count; i++)
        held->races[i].runners = shared_zeroed(held->count, sizeof(runner));

    for (int i = 0; i < held->race_count; i++) {
        race *contest = &held->races[i];
        line_up(held, i, rules);
        contest->seen.current = -1;
        child timer = {.function = race_run,
                       .context = contest,
                       .seconds = fmax(0, rules.deadline - clock_now()) + GRACE_SECONDS};
        if (!children_run(&timer, 1, (child_limits){.counts_progress = true}, why))
            return false;
        if (assign_blame(held, contest, &timer))
            i = -1;
        else if (timer.end != CHILD_SUCCEEDED)
            return fail(why, FAILED_RUN, "timing %s failed: %s", problem_label(posed), timer.cause);
        else if (contest->winner < 0)
            return fail(why, FAILED_RUN, "no candidate for %s passed", problem_label(posed));
        else if (!contest->sound)
            return fail(why, FAILED_RUN, "the data diverged while timing %s", problem_label(posed));
    }
    return true;
}

void contests_free(contests *held) {
    for (int i = 0; i < held->race_count; i++)
        shared_free(held->races[i].runners, held->count, sizeof(runner));
    shared_free(held->races, held->race_count, sizeof(race));
    free(held->entered);
}
