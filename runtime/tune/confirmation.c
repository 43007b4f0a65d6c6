/* Measures the finished header, for the figures that a run publishes. */
#include "base/clock.h"
#include "base/progress.h"
#include "tune/finished_header.h"
#include "tune/record.h"
#include "tune/run.h"

#include <string.h>

enum { CONFIRM_SECONDS = 600, LARGEST_SIZE_FOR_THREADS = 256 };

static bool confirm_in_child(void (*function)(void *), confirmation *job, failure *why) {
    return child_call(function, job, sizeof *job, CONFIRM_SECONDS,
                      "timing the finished header failed", why);
}

/* The plain loop is left out where the compiler lacks its type. */
static bool build_baselines(confirmation *job, const run *state, const compiler *cc, failure *why) {
    const baseline *listed = job->what.type->baselines;
    for (const baseline *each = listed; each->name; each++)
        if (strcmp(each->name, "plain") == 0)
            baseline_build(&job->plain, &state->builder, cc, each, &job->what, &(failure){0});
    return baseline_build(&job->floor, &state->builder, cc, listed, &job->what, why);
}

/* The result lists each compiler's problems together, by core kind. */
static bool time_header(run *state, int compiler_index, const header_api *header, double deadline,
                        failure *why) {
    const problem_list *problems = &state->asked->problems;
    const int count = host_kind_count(state->machine) * problems->count;
    progress_phase(count, "timing the header");
    for (int i = 0; i < count; i++) {
        const json *record =
            json_at(json_get(state->result, "problems"), compiler_index * count + i);
        const problem *timed = &problems->each[i % problems->count];
        confirmation job = {.header = header,
                            .what = problem_scenario(timed, 1),
                            .where =
                                run_placement(state, i / problems->count, state->asked->threads)};
        if (!build_baselines(&job, state, &state->toolchains[compiler_index].cc, why))
            return false;
        for (int index = 0; index < timed->sizes.count; index++) {
            job.what.size = timed->sizes.each[index];
            job.deadline = clock_share(deadline, 0.5 / ((count - i) * timed->sizes.count - index));
            if (!confirm_in_child(confirm_header, &job, why))
                return false;
            record_confirmation(json_at(json_get(record, "cases"), index), &job);
        }
        progress_step();
    }
    return true;
}

/* With the threads that were asked for, or else two if there are two cores. The answer is in
 * tokens. */
static bool time_threads(run *state, const header_api *header, double deadline, failure *why) {
    if (!json_text_is(state->asked->problems.each->record, "unit", "tokens"))
        return true;
    const int wanted = state->asked->threads > 1 ? state->asked->threads : 2;
    confirmation job = {.header = header,
                        .what =
                            problem_scenario(state->asked->problems.each, LARGEST_SIZE_FOR_THREADS),
                        .where = run_placement(state, 0, wanted),
                        .deadline = deadline};
    if (job.where.threads > 1 && !confirm_in_child(confirm_threads, &job, why))
        return false;
    json_set(state->result, "threading", record_threading(job.where.threads, job.threads_pay_from));
    return true;
}

static void record_accuracy(const run *state, const header_api *header) {
    const problem *first = state->asked->problems.each;
    for (int bits = 4; first->op->error_at && bits < 32; bits += 3) {
        const int32_t position = (int32_t)((1U << bits) - 1);
        json *point = json_append(json_get(state->result, "accuracy"), json_new_map());
        json_set(point, "position", json_new_int(position));
        json_set(point, "error",
                 json_new_rounded(first->op->error_at(header, first->details, position), 2));
    }
}

bool run_confirmation(run *state, const char *path, double deadline, failure *why) {
    const int count = state->asked->compiler_count;
    for (int i = 0; i < count; i++) {
        header_gate gate = {.seed = state->asked->seed};
        if (!header_verify(&gate, &state->builder, &state->toolchains[i].cc, path, why) ||
            !time_header(state, i, gate.header, clock_share(deadline, 1.0 / (count - i)), why) ||
            (i == 0 && !time_threads(state, gate.header, deadline, why)))
            return false;
        if (i == 0)
            record_accuracy(state, gate.header);
    }
    return true;
}
