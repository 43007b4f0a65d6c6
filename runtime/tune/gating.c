/* Runs the gate on candidates in child processes, so that no kernel can harm the run. */
#include "tune/candidate_set.h"

#include "base/memory.h"
#include "base/progress.h"
#include "check/arena.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TRIALS = 36, GATE_SECONDS = 5, REFERENCE_SECONDS = 60 };

typedef struct {
    candidate *one;
    uint64_t seed;
    const gate_report *portable; /* NULL: this is the portable kernel */
    gate_report report;
} check;

static gate_report *watched;

static void on_fault(int number, siginfo_t *info, void *unused) {
    (void)unused;
    if (arena_guards(info->si_addr)) {
        *watched = (gate_report){.verdict = GATE_OVERRUN, .detail = "touched a guard page"};
        _exit(0);
    }
    raise(number);
}

void gating_watch_guards(gate_report *report) {
    watched = report;
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
}

static void run_check(void *context) {
    check *job = context;
    const problem *solved = job->one->solves;
    const gate_request request = {solved->op->checks->run_trial, solved->details, job->seed, TRIALS,
                                  (const int[]){1, 9, 0}};
    const subject who = {.kernel = &job->one->kernel};
    gating_watch_guards(&job->report);
    if (job->portable)
        gate_run_like(who, request, job->portable, &job->report);
    else
        gate_run(who, request, &job->report);
}

static void record_outcome(check *job, const child *ended) {
    static const outcome outcomes[] = {[GATE_NOT_RUN] = OUTCOME_CRASH,
                                       [GATE_PASSED] = OUTCOME_PASSED,
                                       [GATE_WRONG] = OUTCOME_WRONG,
                                       [GATE_OVERRUN] = OUTCOME_OVERRUN};
    candidate *one = job->one;
    if (ended->end == CHILD_SUCCEEDED) {
        candidate_mark(one, outcomes[job->report.verdict], job->report.detail);
        one->error = job->report.error;
    } else if (ended->end != CHILD_NOT_STARTED) {
        candidate_blame(one, ended);
    }
    if (one->is_fallback && one->outcome != OUTCOME_PASSED) {
        one->isa->status = TARGET_FAILED;
        snprintf(one->isa->reason, sizeof one->isa->reason, "%.80s: %.150s", one->kernel.name,
                 one->detail);
    }
}

/* Each group is checked against the portable kernels, and only on the targets that are left. */
typedef enum { PORTABLE, FALLBACK, SEARCHED } group;

static group group_of(const candidate *one) {
    if (!one->is_fallback)
        return SEARCHED;
    return strcmp(one->isa->name, "portable") == 0 ? PORTABLE : FALLBACK;
}

static const gate_report *portable_report(const candidate_set *set, const check *checks,
                                          const problem *solved) {
    int i = 0;
    while (set->each[i].solves != solved || group_of(&set->each[i]) != PORTABLE)
        i++;
    return &checks[i].report;
}

static bool run_group(candidate_set *set, check *checks, group which, child_limits limits,
                      failure *why) {
    AUTO_FREE child *children = memory_zeroed(set->count, sizeof *children);
    int count = 0;
    for (int i = 0; i < set->count; i++) {
        const candidate *one = &set->each[i];
        if (group_of(one) != which || !one->kernel.run || one->isa->status != TARGET_USABLE)
            continue;
        checks[i].portable = which == PORTABLE ? NULL : portable_report(set, checks, one->solves);
        limits.at_least += one->essential;
        children[count++] =
            (child){.function = run_check,
                    .context = &checks[i],
                    .seconds = which == PORTABLE ? REFERENCE_SECONDS : GATE_SECONDS};
    }
    if (!children_run(children, count, limits, why))
        return false;
    for (int i = 0; i < count; i++) {
        check *job = children[i].context;
        record_outcome(job, &children[i]);
        if (which == PORTABLE && job->one->outcome != OUTCOME_PASSED)
            return fail(why, FAILED_RUN,
                        "no candidate can pass, since the portable kernel fails the "
                        "gate (%s); try another compiler with --cc",
                        job->one->isa->reason);
    }
    return true;
}

bool gating_check_candidates(candidate_set *set, uint64_t seed, int jobs, double last_start,
                             failure *why) {
    check *checks = shared_zeroed(set->count, sizeof *checks);
    for (int i = 0; i < set->count; i++)
        checks[i] = (check){.one = &set->each[i], .seed = seed};
    progress_phase(set->count, "checking %d candidates", set->count);
    bool going = true;
    for (group which = PORTABLE; going && which <= SEARCHED; which++)
        going = run_group(set, checks, which,
                          (child_limits){jobs, which == SEARCHED ? last_start : 0, true, 0}, why);
    for (candidate *one = set->each; one < set->each + set->count; one++)
        if (one->isa->status == TARGET_FAILED && one->outcome <= OUTCOME_PASSED)
            candidate_mark(one, OUTCOME_SKIPPED, "a fallback of its target failed");
    shared_free(checks, set->count, sizeof *checks);
    return going;
}
