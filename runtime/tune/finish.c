#include "tune/run.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "check/fills.h"
#include "tune/delivery.h"
#include "tune/record.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { CONFIRM_SECONDS = 600, THREAD_TOKENS = 256 };

static bool write_header(const run *state, const char *path, failure *why) {
    return delivery_render(&state->shop, state->result, state->asked->prefix, path, why);
}

static void set_threading(json *result, int threads, int pay_from) {
    json *record = json_set(result, "threading", json_new_map());
    json_set(record, "threads", json_new_int(threads));
    json_set(record, "pay_from", json_new_int(pay_from));
}

/* Runs `function` on a copy of the job in a child, and copies the answer back. */
static bool confirm_in_child(void (*function)(void *), confirmation *job, failure *why) {
    confirmation *shared = shared_zeroed(1, sizeof *shared);
    *shared = *job;
    child timer = {.function = function, .context = shared, .seconds = CONFIRM_SECONDS};
    const bool done = child_run(&timer, "timing the finished header failed", why);
    *job = *shared;
    shared_free(shared, 1, sizeof *shared);
    return done;
}

/* The result lists each compiler's problems together, by core kind. */
static bool time_header(run *state, int compiler_index, const header_api *header, double deadline,
                        failure *why) {
    const settings *asked = state->asked;
    toolchain *tools = &state->toolchains[compiler_index];
    const int count = host_kind_count(state->machine) * state->problem_count;
    progress_phase(count * asked->regimes, "timing the header");
    for (int i = 0; i < count; i++) {
        const int kind = i / state->problem_count;
        const json *record =
            json_at(json_get(state->result, "problems"), compiler_index * count + i);
        const problem *posed = &state->problems[i % state->problem_count];
        confirmation job = {.header = header,
                            .what = posed->what,
                            .where = run_placement(state, kind, asked->threads),
                            .against = tools->against};
        baselines_build_plain(&job.against, &state->shop, &tools->cc, &job.what);
        for (int regime = 0; regime < asked->regimes; regime++) {
            job.tokens = problem_tokens(posed, asked, regime);
            job.deadline = clock_share(deadline, 0.5 / ((count - i) * asked->regimes - regime));
            if (!confirm_in_child(confirm_header, &job, why))
                return false;
            record_confirmation(json_at(json_get(record, "contests"), regime), &job);
            progress_step();
        }
    }
    return true;
}

/* With the threads that were asked for, or else two if there are two cores. */
static bool time_threads(run *state, const header_api *header, double deadline, failure *why) {
    const int wanted = state->asked->threads > 1 ? state->asked->threads : 2;
    confirmation job = {.header = header,
                        .what = state->problems[0].what,
                        .tokens = THREAD_TOKENS,
                        .where = run_placement(state, 0, wanted),
                        .deadline = deadline};
    if (job.where.threads > 1 && !confirm_in_child(confirm_threads, &job, why))
        return false;
    set_threading(state->result, job.where.threads, job.threads_pay_from);
    return true;
}

static void record_accuracy(const run *state, const header_api *header) {
    const scenario *what = &state->problems[0].what;
    for (int bits = 4; what->op != ROPE_OP_ALIBI && bits < 32; bits += 3) {
        const int32_t position = (int32_t)((1U << bits) - 1);
        json *point = json_append(json_get(state->result, "accuracy"), json_new_map());
        json_set(point, "position", json_new_int(position));
        json_set(point, "error",
                 json_new_rounded(fills_angle_error(header, &what->spec, position), 2));
    }
}

static bool check_header(run *state, const char *path, double deadline, failure *why) {
    const int count = state->asked->compiler_count;
    for (int i = 0; i < count; i++) {
        audit_report report;
        const header_api *header = delivery_verify(&state->shop, &state->toolchains[i].cc, path,
                                                   state->asked->seed, &report, why);
        if (!header ||
            !time_header(state, i, header, clock_share(deadline, 1.0 / (count - i)), why) ||
            (i == 0 && !time_threads(state, header, deadline, why)))
            return false;
        if (i == 0)
            record_accuracy(state, header);
    }
    return true;
}

/* The lock keeps two runs from leaving one's header beside the other's result. */
static bool publish(const run *state, const char *header, const char *result, failure *why) {
    char *final_header = text_format("%s/" HEADER_FILE, state->asked->out);
    char *final_result = text_format("%s/" RESULT_FILE, state->asked->out);
    const int folder = open(state->asked->out, O_RDONLY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    const bool done =
        file_publish(header, final_header, why) && file_publish(result, final_result, why);
    close(folder);
    free(final_header);
    free(final_result);
    return done;
}

bool run_finish(run *state, double deadline, failure *why) {
    char *header = text_format("%s/" HEADER_FILE, state->staging.path);
    char *result = text_format("%s/" RESULT_FILE, state->staging.path);
    set_threading(state->result, 1, 0);
    /* The second rendering changes only the two macros on threads, which the first one measured. */
    bool done = write_header(state, header, why) && check_header(state, header, deadline, why) &&
                write_header(state, header, why);
    if (done) {
        json_set(state->result, "seconds", json_new_rounded(clock_now() - state->started, 3));
        char *text = json_pretty(state->result, RESULT_LINE_DEPTH);
        done = file_write(result, text, why) && publish(state, header, result, why);
        free(text);
    }
    free(header);
    free(result);
    return done;
}
