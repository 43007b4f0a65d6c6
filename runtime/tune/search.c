#include "tune/run.h"

#include "base/clock.h"
#include "base/progress.h"
#include "tune/gating.h"
#include "tune/record.h"

/* Nothing compiles while this runs. */
static bool time_field(run *state, field *candidates, int compiler_index, int core_kind,
                       double deadline, failure *why) {
    const settings *asked = state->asked;
    const placement where = run_placement(state, core_kind, asked->threads);
    bool going = true;
    for (int i = 0; going && i < state->problem_count; i++) {
        const problem *posed = &state->problems[i];
        progress_phase(asked->regimes, "timing %s (%d of %d)", problem_label(posed), i + 1,
                       state->problem_count);
        const contest_rules rules = {asked, where, state->toolchains[compiler_index].against,
                                     clock_share(deadline, 1.0 / (state->problem_count - i))};
        contests held;
        going = contests_run(&held, candidates, posed, rules, why);
        if (going) {
            json_append(json_get(state->result, "problems"),
                        record_problem(&held, compiler_index, core_kind));
            json *others = json_get(state->result, "other_core_kinds");
            json *owner = core_kind ? json_at(others, core_kind - 1) : state->result;
            for (int size = 0; size < held.race_count; size++)
                counters_record(owner, &held.races[size].counting);
        }
        contests_free(&held);
    }
    return going;
}

static bool search_with(run *state, int compiler_index, double deadline, failure *why) {
    toolchain *tools = &state->toolchains[compiler_index];
    const field_request request = {&state->shop, &tools->cc, &tools->targets, state->problems,
                                   state->problem_count};
    const int kinds = host_kind_count(state->machine);
    field candidates;
    bool going = field_build(&candidates, request, clock_share(deadline, 0.45), why) &&
                 gating_check_field(&candidates, state->asked->seed, state->shop.jobs,
                                    clock_share(deadline, 0.35), why);
    for (int kind = 0; going && kind < kinds; kind++)
        going = time_field(state, &candidates, compiler_index, kind,
                           clock_share(deadline, 1.0 / (kinds - kind)), why);
    json *record = json_append(json_get(state->result, "compilers"),
                               record_compiler(&tools->cc, &tools->targets));
    json_set(record, "batches_compiled",
             json_new_int(tools->targets.built.compiled + candidates.built.compiled));
    field_free(&candidates);
    return going;
}

bool run_search(run *state, double deadline, failure *why) {
    const int count = state->asked->compiler_count;
    for (int i = 0; i < count; i++)
        if (!search_with(state, i, clock_share(deadline, 1.0 / (count - i)), why))
            return false;
    return true;
}
