#include "check/gate.h"

#include "check/arena.h"
#include "common/hash.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

bool gate_expect_ok(const trial *one, rope_status status) {
    return status == ROPE_OK ||
           gate_reject(one->report, GATE_WRONG, "a valid call gave status %d", (int)status);
}

static void run_trials(subject who, gate_request request, bool with_reference,
                       gate_report *report) {
    *report = (gate_report){.digest = ROPE_HASH_START};
    uint64_t random = request.seed;
    const int *sizes = request.sizes ? request.sizes : (const int[]){0};
    for (int number = 0; number < request.trials || *sizes; number++) {
        const int size = number < request.trials ? 0 : *sizes++;
        request.run_trial(
            &(trial){who, request.details, number, size, &random, with_reference, report});
        /* The rows that were accepted are in the snapshot too, so nothing at all may differ. */
        const char *changed = arena_changed();
        if (changed)
            gate_reject(report, GATE_OVERRUN, "a stray write hit %s", changed);
        arena_release();
        if (report->verdict > GATE_PASSED) {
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
    if (portable->verdict != GATE_PASSED)
        gate_reject(report, GATE_WRONG, "the portable kernel failed: %.200s", portable->detail);
    else if (digest != portable->digest)
        gate_reject(report, GATE_WRONG, "within the bound, but not the portable kernel's bits");
}
