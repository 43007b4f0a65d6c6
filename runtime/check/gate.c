#include "check/gate.h"

#include "base/memory.h"
#include "check/arena.h"
#include "check/compare.h"
#include "lib/hash.h"
#include "lib/spec.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { OWN_TABLE_ROWS = 48 }; /* few, so that positions run off the end */

bool gate_reject(gate_report *report, gate_verdict verdict, const char *format, ...) {
    if (report->verdict > GATE_PASSED)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->detail, sizeof report->detail, format, arguments);
    va_end(arguments);
    report->verdict = verdict;
    return false;
}

rope_spec gate_runnable(const rope_spec *spec) {
    rope_spec runnable = rope_with_defaults(spec);
    const int64_t beyond = 2 * (int64_t)runnable.scaling.original_max_position + 1;
    if (!runnable.seq_len)
        runnable.seq_len = beyond < INT32_MAX ? beyond : INT32_MAX;
    return runnable;
}

static bool run_trial(subject who, const comparison *judge, const trial *drawn) {
    const size_t table_bytes = subject_table_bytes(who, judge->spec);
    rope_plan plan;
    rope_status status =
        subject_init(who, &plan, judge->spec, table_bytes ? arena_take(table_bytes, true) : NULL);
    snapshot before[2];
    for (int i = 0; i < 2; i++)
        before[i] = snapshot_take(&drawn->tensors[i]);
    for (int part = drawn->parts - 1; part >= 0 && status == ROPE_OK; part--)
        status = subject_apply(who)(&plan, &drawn->args, part, drawn->parts);
    const bool passed = status == ROPE_OK ? compare_trial(judge, drawn, before)
                                          : gate_reject(judge->report, GATE_WRONG,
                                                        "a valid call gave status %d", (int)status);
    for (int i = 0; i < 2; i++)
        snapshot_free(&before[i]);
    return passed;
}

static void run_trials(subject who, gate_request request, bool with_truth, gate_report *report) {
    rope_spec spec = gate_runnable(&request.spec);
    spec.max_position = OWN_TABLE_ROWS;
    reference truth;
    reference_init(&truth, &spec);
    const comparison judge = {&spec, with_truth ? &truth : NULL, report};
    *report = (gate_report){.digest = ROPE_HASH_START};

    uint64_t random = request.seed;
    const int *sizes = request.tokens ? request.tokens : (const int[]){0};
    for (int number = 0; number < request.trials || *sizes; number++) {
        const int tokens = number < request.trials ? 0 : *sizes++;
        trial drawn;
        trial_draw(&drawn, (trial_request){&spec, request.family, request.mixed, number, tokens},
                   &random);
        const bool passed = run_trial(who, &judge, &drawn);
        arena_release();
        if (!passed) {
            const size_t used = strlen(report->detail);
            snprintf(report->detail + used, sizeof report->detail - used,
                     " (seed %" PRIu64 ", trial %d)", request.seed, number);
            return;
        }
    }
    if (report->compared)
        report->verdict = GATE_PASSED;
    else
        gate_reject(report, GATE_WRONG, "nothing was compared");
}

void gate_run(subject who, gate_request request, gate_report *report) {
    run_trials(who, request, true, report);
}

void gate_run_like(subject who, gate_request request, const gate_report *portable,
                   gate_report *report) {
    run_trials(who, request, false, report);
    const uint64_t digest = report->digest;
    report->error = portable->error;
    if (report->verdict == GATE_PASSED && digest != portable->digest)
        run_trials(who, request, true, report); /* to say where */
    report->digest = digest;
    gate_require_bits(report, portable);
}

void gate_require_bits(gate_report *report, const gate_report *portable) {
    if (portable->verdict != GATE_PASSED)
        gate_reject(report, GATE_WRONG, "the portable kernel failed: %.200s", portable->detail);
    else if (report->digest != portable->digest)
        gate_reject(report, GATE_WRONG, "within the bound, but not the portable kernel's bits");
}
