#include "tune/ranking.h"

#include "base/clock.h"

#include <math.h>

enum { GRACE_SECONDS = 600 }; /* a backstop: each call has a far shorter deadline of its own */

/* Bytes read and written: by a call that probably reaches RAM; by one of milliseconds. */
#define FAR_TRAFFIC 32e6
#define SLOW_TRAFFIC 64e6
#define NEVER (-INFINITY)

static bool is_lesser_fallback(const ranking *made, int entry) {
    for (int i = 0; i < entry && made->entered[entry]->is_fallback; i++)
        if (made->entered[i]->outcome == OUTCOME_PASSED)
            return true;
    return false;
}

/* Only large calls are too slow to try every candidate. There, the best target's fallback and those
 * made for RAM go first, then each kernel's best candidate at the size before, then the others that
 * were near the best. */
static double priority(const ranking *made, int index, int entry) {
    const tuning_case *now = &made->cases[index];
    const double traffic = scenario_footprint(&now->what).traffic;
    const candidate *one = made->entered[entry];
    if (now->what.size <= json_int_at(one->entry, "redundant_up_to"))
        return NEVER;
    if (made->of->op->skips_lesser_fallbacks && is_lesser_fallback(made, entry))
        return NEVER;
    if (json_true(json_get(one->entry, "for_ram")))
        return traffic < FAR_TRAFFIC ? NEVER : 1;
    if (entry == 0)
        return 2;
    if (index == 0 || traffic < FAR_TRAFFIC || now[-1].what.size == 1)
        return 0;
    const timed_candidate *before = now[-1].candidates;
    const double slowdown = before[entry].stage ? before[entry].over_winner.median : 3;
    if (traffic >= SLOW_TRAFFIC && slowdown > 1.3)
        return NEVER;
    bool outdone = false;
    for (int i = 0; i < made->count; i++)
        outdone |= made->entered[i]->kernel.run == one->kernel.run && before[i].stage &&
                   before[i].over_winner.median < slowdown;
    return -(slowdown + outdone);
}

/* What a candidate would add to the header. */
static int added_code(const ranking *made, int index, const candidate *one) {
    for (const tuning_case *before = made->cases; before < made->cases + index; before++)
        if (made->entered[before->winner]->kernel.run == one->kernel.run)
            return 0;
    return json_int_at(one->entry, "size");
}

static void set_up_case(ranking *made, int index, const tuning_case *common) {
    tuning_case *next = &made->cases[index];
    timed_candidate *places = next->candidates;
    *next = *common;
    next->what = problem_scenario(made->of, made->of->sizes.each[index]);
    next->deadline = clock_share(common->deadline, 1.0 / (made->of->sizes.count - index));
    next->candidates = places;
    next->count = made->count;
    next->winner = next->state.current = -1;
    for (int i = 0; i < made->count; i++) {
        candidate *one = made->entered[i];
        one->kernel.min_size = index + 1; /* as in a header, only the first serves size 1 */
        places[i] = (timed_candidate){
            .priority = priority(made, index, i),
            .essential = one->essential && scenario_footprint(&next->what).traffic < FAR_TRAFFIC,
            .needs_memory = json_true(json_get(one->entry, "needs_memory")),
            .code_size = added_code(made, index, one)};
        next->eligible += places[i].priority > NEVER && one->outcome <= OUTCOME_PASSED;
        if (places[i].priority > NEVER && one->outcome == OUTCOME_PASSED)
            places[i].kernel = &one->kernel;
        for (int event = 0; event < COUNTER_COUNT; event++)
            places[i].counts[event] = NAN;
    }
}

/* Rejects each candidate that is at fault, and those that share its kernel. False if none is. */
static bool assign_blame(ranking *made, const tuning_case *measured, const child *ended) {
    bool blamed = false;
    for (int i = 0; i < made->count; i++) {
        const bool died = ended->end != CHILD_SUCCEEDED && measured->state.current == i;
        if (!died && !measured->candidates[i].impossible)
            continue;
        blamed = true;
        for (candidate **one = made->entered; one < made->entered + made->count; one++) {
            if ((*one)->kernel.run != made->entered[i]->kernel.run)
                continue;
            if (died)
                candidate_blame(*one, ended);
            else
                candidate_mark(*one, OUTCOME_WRONG, "faster than any memory, so it skips work");
        }
    }
    return blamed;
}

bool ranking_run(ranking *made, candidate_set *set, const problem *of, const tuning_case *common,
                 failure *why) {
    *made = (ranking){.of = of,
                      .entered = memory_zeroed(set->count, sizeof(candidate *)),
                      .cases = shared_zeroed(of->sizes.count, sizeof(tuning_case))};
    for (int i = 0; i < set->count; i++)
        if (set->each[i].solves == of)
            made->entered[made->count++] = &set->each[i];
    for (int i = 0; i < of->sizes.count; i++)
        made->cases[i].candidates = shared_zeroed(made->count, sizeof(timed_candidate));

    for (int index = 0; index < of->sizes.count;) {
        tuning_case *next = &made->cases[index];
        set_up_case(made, index, common);
        child timer = {.function = tuning_case_run,
                       .context = next,
                       .seconds = fmax(0, common->deadline - clock_now()) + GRACE_SECONDS};
        if (!children_run(&timer, 1, (child_limits){.counts_progress = true}, why))
            return false;
        if (assign_blame(made, next, &timer))
            index = 0;
        else if (timer.end != CHILD_SUCCEEDED)
            return fail(why, FAILED_RUN, "%s", timer.cause);
        else if (next->winner < 0)
            return fail(why, FAILED_RUN, "no candidate passed");
        else if (!next->data_is_valid)
            return fail(why, FAILED_RUN, "repeated calls left the data infinite or subnormal");
        else
            index++;
    }
    return true;
}

void ranking_free(ranking *made) {
    for (int i = 0; i < made->of->sizes.count; i++)
        shared_free(made->cases[i].candidates, made->count, sizeof(timed_candidate));
    shared_free(made->cases, made->of->sizes.count, sizeof(tuning_case));
    free(made->entered);
}
