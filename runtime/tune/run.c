#include "tune/run.h"

#include "base/clock.h"
#include "base/progress.h"
#include "tune/finished_header.h"
#include "tune/output_files.h"
#include "tune/record.h"

#include <inttypes.h>
#include <math.h>

static bool check_fit(const settings *asked, const host *machine, failure *why) {
    const int cores = host_core_count(machine, 0);
    const double available = 0.5 * (double)host_memory_bytes();
    if (asked->threads > cores)
        return fail(why, FAILED_INPUT, "--threads %d: this process may use only %d such core%s",
                    asked->threads, cores, cores == 1 ? "" : "s");
    for (const problem *each = asked->problems.each;
         each < asked->problems.each + asked->problems.count; each++) {
        const scenario largest = problem_scenario(each, each->sizes.each[each->sizes.count - 1]);
        const double needed = scenario_footprint(&largest).memory;
        if (needed > available)
            return fail(why, FAILED_INPUT,
                        "--%s %d: this shape needs %.0f MiB, and half of the memory is %.0f MiB; "
                        "use a smaller size or fewer heads",
                        json_text_at(each->record, "unit"), largest.size, needed / 0x1p20,
                        available / 0x1p20);
    }
    return true;
}

static bool prepare_toolchains(run *state, failure *why) {
    const settings *asked = state->asked;
    for (int i = 0; i < asked->compiler_count; i++)
        if (!compiler_identify(&state->toolchains[i].cc, asked->compilers[i], why))
            return false;
    for (toolchain *tools = state->toolchains; tools < state->toolchains + asked->compiler_count;
         tools++)
        if (!targets_probe(&tools->targets, &state->builder, &tools->cc, asked->max_isa, why))
            return false;
    progress_note("tuning %s (seed %" PRIu64 ")", asked->model->name, asked->seed);
    json_set(state->result, "templates", json_new_text(state->toolchains[0].targets.templates));
    return true;
}

/* Seconds to keep back for compiling, verifying and timing the header. */
static double finishing_time(const run *state) {
    const settings *asked = state->asked;
    int cases = 0;
    for (int i = 0; i < asked->problems.count; i++)
        cases += asked->problems.each[i].sizes.count * host_kind_count(state->machine);
    double seconds = 0.1 * fmin(asked->budget, 60);
    for (int i = 0; i < asked->compiler_count; i++) {
        const build *fallbacks = &state->toolchains[i].targets.built;
        double compiling = 0;
        for (int j = 0; j < fallbacks->count; j++)
            compiling += fallbacks->batches[j].seconds;
        seconds += fmax(0.7 * compiling, 3) + 0.7 + 0.1 * cases;
    }
    return seconds;
}

/* The second rendering changes only the macros on threads, which the first one measured. */
static bool write_header(run *state, const char *path, double deadline, failure *why) {
    const char *prefix = state->asked->prefix;
    return header_render(&state->builder, state->result, prefix, path, why) &&
           run_confirmation(state, path, deadline, why) &&
           header_render(&state->builder, state->result, prefix, path, why);
}

static bool write_result(json *result, double started, const char *path, failure *why) {
    json_set(result, "seconds", json_new_rounded(clock_now() - started, 3));
    AUTO_FREE char *text = json_pretty(result, RESULT_LINE_DEPTH);
    return file_write(path, text, why);
}

json *tune(const settings *asked, const host *machine, failure *why) {
    const double started = clock_now(), deadline = started + asked->budget;
    AUTO_JSON json *result = record_begin(asked, machine);
    run state = {.asked = asked, .machine = machine, .result = result};
    AUTO_CLOSE(output_files_close) output_files files = {0};
    const bool done =
        check_fit(asked, machine, why) && output_files_open(&files, asked->out, why) &&
        build_context_open(&state.builder, asked->cache, host_cpu_count(machine), why) &&
        prepare_toolchains(&state, why) &&
        run_search(&state, deadline - finishing_time(&state), why) &&
        write_header(&state, files.header, deadline, why) &&
        write_result(state.result, started, files.result, why) &&
        output_files_publish(&files, state.result, why);
    progress_clear();
    for (int i = 0; i < asked->compiler_count; i++)
        targets_free(&state.toolchains[i].targets);
    build_context_close(&state.builder);
    return done ? json_share(result) : NULL;
}
