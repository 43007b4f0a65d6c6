#include "tune/gating.h"

#include "base/memory.h"
#include "base/progress.h"
#include "check/arena.h"
#include "lib/plan.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TRIALS = 36,
    GATE_SECONDS = 5,
    REFERENCE_SECONDS = 60,
    AUDIT_SECONDS = 120,
    MAX_AUDITORS = 8
};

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

static void watch_guards(gate_report *report) {
    watched = report;
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
}

static void run_check(void *context) {
    check *job = context;
    const scenario *what = &job->one->posed->what;
    const gate_request request = {what->spec, rope_family(what->op), false, job->seed,
                                  TRIALS,     (const int[]){1, 9, 0}};
    const subject who = {.kernel = &job->one->kernel};
    watch_guards(&job->report);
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
        one->outcome = outcomes[job->report.verdict];
        one->error = job->report.error;
        snprintf(one->detail, sizeof one->detail, "%s", job->report.detail);
    } else if (ended->end != CHILD_NOT_STARTED) {
        candidate_blame(one, ended);
    }
    if (one->general && one->outcome != OUTCOME_PASSED) {
        one->isa->status = TARGET_FAILED;
        snprintf(one->isa->reason, sizeof one->isa->reason, "%.80s: %.150s", one->kernel.name,
                 one->detail);
    }
}

typedef enum { PORTABLE, GENERAL, TUNED } wave;

static wave wave_of(const candidate *one) {
    return !one->general ? TUNED : strcmp(one->isa->name, "portable") ? GENERAL : PORTABLE;
}

static const gate_report *portable_report(const field *candidates, const check *checks,
                                          const problem *posed) {
    int i = 0;
    while (candidates->each[i].posed != posed || wave_of(&candidates->each[i]) != PORTABLE)
        i++;
    return &checks[i].report;
}

static bool run_wave(field *candidates, check *checks, wave which, child_limits limits,
                     failure *why) {
    child *children = memory_zeroed(candidates->count, sizeof *children);
    int count = 0;
    for (int i = 0; i < candidates->count; i++) {
        const candidate *one = &candidates->each[i];
        if (wave_of(one) != which || !one->kernel.run || one->isa->status != TARGET_USABLE)
            continue;
        checks[i].portable =
            which == PORTABLE ? NULL : portable_report(candidates, checks, one->posed);
        children[count++] =
            (child){.function = run_check,
                    .context = &checks[i],
                    .seconds = which == PORTABLE ? REFERENCE_SECONDS : GATE_SECONDS};
    }
    bool going = children_run(children, count, limits, why);
    for (int i = 0; going && i < count; i++) {
        check *job = children[i].context;
        record_outcome(job, &children[i]);
        if (which == PORTABLE && job->one->outcome != OUTCOME_PASSED)
            going = fail(why, FAILED_RUN,
                         "no candidate can pass, since the portable kernel fails the "
                         "gate (%s); try another compiler with --cc",
                         job->one->isa->reason);
    }
    free(children);
    return going;
}

bool gating_check_field(field *candidates, uint64_t seed, int jobs, double last_start,
                        failure *why) {
    check *checks = shared_zeroed(candidates->count, sizeof *checks);
    for (int i = 0; i < candidates->count; i++)
        checks[i] = (check){.one = &candidates->each[i], .seed = seed};
    progress_phase(candidates->count, "checking %d candidates", candidates->count);
    bool going = true;
    for (wave which = PORTABLE; going && which <= TUNED; which++)
        going = run_wave(candidates, checks, which,
                         (child_limits){jobs, which == TUNED ? last_start : 0, true}, why);
    for (candidate *one = candidates->each; one < candidates->each + candidates->count; one++)
        if (one->isa->status == TARGET_FAILED && one->outcome <= OUTCOME_PASSED) {
            one->outcome = OUTCOME_SKIPPED;
            snprintf(one->detail, sizeof one->detail, "a general kernel of its target failed");
        }
    shared_free(checks, candidates->count, sizeof *checks);
    return going;
}

typedef struct {
    const header_api *header;
    audit_request request;
    audit_report report;
} auditor;

static void run_audit(void *context) {
    auditor *job = context;
    watch_guards(&job->report.gate);
    audit_header(job->header, job->request, &job->report);
}

bool gating_check_header(const header_api *header, uint64_t seed, int trials, int jobs,
                         audit_report *total, failure *why) {
    jobs = rope_min(jobs, MAX_AUDITORS);
    auditor *auditors = shared_zeroed(jobs, sizeof *auditors);
    child children[MAX_AUDITORS];
    for (int i = 0; i < jobs; i++) {
        auditors[i] = (auditor){.header = header, .request = {seed, trials, i, jobs}};
        children[i] =
            (child){.function = run_audit, .context = &auditors[i], .seconds = AUDIT_SECONDS};
    }
    bool passed = children_run(children, jobs, (child_limits){.parallel = jobs}, why);
    *total = (audit_report){0};
    for (int i = 0; passed && i < jobs; i++) {
        const audit_report *part = &auditors[i].report;
        if (children[i].end != CHILD_SUCCEEDED || !part->gate.compared)
            passed = fail(why, FAILED_RUN, "the header fails the gate: %s: %s", part->current,
                          *part->gate.detail ? part->gate.detail : children[i].cause);
        else if (part->gate.verdict != GATE_PASSED)
            passed = fail(why, FAILED_RUN, "the header fails the gate: %s", part->gate.detail);
        total->gate.compared += part->gate.compared;
        total->kernels += part->kernels;
        total->unsupported += part->unsupported;
    }
    shared_free(auditors, jobs, sizeof *auditors);
    return passed;
}
