#include "tune/tune.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "tune/record.h"
#include "tune/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool check_fit(const run *state, failure *why) {
    const settings *asked = state->asked;
    const int cores = host_core_count(state->machine, 0);
    const double available = 0.5 * (double)host_memory_bytes(state->machine);
    if (asked->threads > cores)
        return fail(why, FAILED_INPUT, "--threads %d: this process may use only %d such core%s",
                    asked->threads, cores, cores == 1 ? "" : "s");
    for (int i = 0; i < state->problem_count; i++) {
        const int tokens = problem_tokens(&state->problems[i], asked, asked->regimes - 1);
        const double needed = scenario_memory(&state->problems[i].what, tokens);
        if (needed > available)
            return fail(
                why, FAILED_INPUT,
                "--tokens %d: this shape needs %.0f MiB, and half of the memory is %.0f MiB; "
                "use fewer tokens or heads",
                tokens, needed / 0x1p20, available / 0x1p20);
    }
    return true;
}

/* One rename must not succeed where the other is bound to fail. */
static bool check_outputs(const char *out, failure *why) {
    static const char *const names[] = {HEADER_FILE, RESULT_FILE};
    bool replaceable = true;
    for (int i = 0; replaceable && i < COUNT_OF(names); i++) {
        char *path = text_format("%s/%s", out, names[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            replaceable = fail(why, FAILED_RUN, "%s: is a folder; remove it, or use --out", path);
        free(path);
    }
    return replaceable;
}

static bool prepare_toolchains(run *state, failure *why) {
    const settings *asked = state->asked;
    for (int i = 0; i < asked->compiler_count; i++)
        if (!compiler_identify(&state->toolchains[i].cc, asked->compilers[i], why))
            return false;
    for (toolchain *tools = state->toolchains; tools < state->toolchains + asked->compiler_count;
         tools++)
        if (!baselines_build_floor(&tools->against, &state->shop, &tools->cc, why) ||
            !targets_probe(&tools->targets, &state->shop, &tools->cc, asked->max_isa, why))
            return false;
    progress_note("tuning %s (seed %" PRIu64 ")", asked->model->name, asked->seed);
    json_set(state->result, "templates", json_new_text(state->toolchains[0].targets.templates));
    return true;
}

/* Seconds to keep back for compiling, verifying and timing the header. */
static double finishing_time(const run *state) {
    const settings *asked = state->asked;
    const int races = state->problem_count * asked->regimes * host_kind_count(state->machine);
    double seconds = 0.1 * fmin(asked->budget, 60);
    for (int i = 0; i < asked->compiler_count; i++) {
        const build *generals = &state->toolchains[i].targets.built;
        double compiling = 0;
        for (int j = 0; j < generals->count; j++)
            compiling += generals->batches[j].seconds;
        seconds += fmax(0.7 * compiling, 3) + 0.7 + 0.07 * races;
    }
    return seconds;
}

json *tune(const settings *asked, const host *machine, failure *why) {
    run state = {.asked = asked,
                 .machine = machine,
                 .started = clock_now(),
                 .result = record_begin(asked, machine)};
    const double deadline = state.started + asked->budget;
    state.problems = problems_list(asked, &state.problem_count);
    const bool done = check_fit(&state, why) && check_outputs(asked->out, why) &&
                      scratch_open(&state.staging, asked->out, why) &&
                      workshop_open(&state.shop, asked->cache, host_cpu_count(machine), why) &&
                      prepare_toolchains(&state, why) &&
                      run_search(&state, deadline - finishing_time(&state), why) &&
                      run_finish(&state, deadline, why);
    progress_clear();
    for (int i = 0; i < asked->compiler_count; i++)
        targets_free(&state.toolchains[i].targets);
    workshop_close(&state.shop);
    scratch_close(&state.staging);
    free(state.problems);
    if (!done)
        json_free(state.result);
    return done ? state.result : NULL;
}
