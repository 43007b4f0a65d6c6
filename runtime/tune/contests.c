#include "tune/contests.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GRACE_SECONDS = 600 }; /* a backstop: each call has a far shorter deadline of its own */

/* Where one call takes milliseconds, only those near the best at the size before are worth it. */
static bool is_hopeless(const contests *held, int index, int entry) {
    if (index == 0 || scenario_traffic(&held->posed->what, held->races[index].tokens) < 64e6)
        return false;
    const race *before = &held->races[index - 1];
    const runner *one = &before->runners[entry];
    return before->tokens > 1 && entry > 0 && /* the best target's general kernel always runs */
           !(one->stage && one->over_winner.median <= 1.3);
}

static void line_up(contests *held, int index, contest_rules rules) {
    race *contest = &held->races[index];
    *contest = (race){.what = held->posed->what,
                      .tokens = rules.asked->tokens[index],
                      .where = rules.where,
                      .against = rules.against,
                      .deadline = clock_share(rules.deadline, 1.0 / (held->race_count - index)),
                      .seed = rules.asked->seed,
                      .runners = contest->runners,
                      .count = held->count};
    for (int i = 0; i < held->count; i++) {
        const candidate *one = held->entered[i];
        /* With one token, a candidate that differs only in its block would run twice. */
        bool repeats = false;
        for (int j = 0; j < i && contest->tokens == 1; j++)
            repeats |= contest->runners[j].kernel &&
                       held->entered[j]->kernel.run == one->kernel.run &&
                       held->entered[j]->kernel.tabled == one->kernel.tabled;
        contest->runners[i] = (runner){.kernel = one->outcome == OUTCOME_PASSED && !repeats &&
                                                         !is_hopeless(held, index, i)
                                                     ? &one->kernel
                                                     : NULL,
                                       .size = json_int_at(one->entry, "steps")};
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
