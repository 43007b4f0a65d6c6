/* Builds, checks and ranks the candidates. */
#include "base/clock.h"
#include "base/progress.h"
#include "tune/candidate_set.h"
#include "tune/record.h"
#include "tune/run.h"

static bool rank_problem(run *state, candidate_set *set, const problem *of, int compiler_index,
                         tuning_case common, failure *why) {
    const scenario what = problem_scenario(of, 1);
    if (!baseline_build(&common.floor, &state->builder, &state->toolchains[compiler_index].cc,
                        what.type->baselines, &what, why))
        return false;
    const int kind = common.where.core_kind;
    json *counted_on =
        kind ? json_at(json_get(state->result, "other_core_kinds"), kind - 1) : state->result;
    AUTO_CLOSE(ranking_free) ranking ranked = {0};
    if (!ranking_run(&ranked, set, of, &common, why))
        return false;
    json_append(json_get(state->result, "problems"), record_problem(&ranked, compiler_index, kind));
    for (int i = 0; i < of->sizes.count; i++)
        counters_record(counted_on, &ranked.cases[i].counting);
    return true;
}

/* Nothing compiles while anything is timed. */
static bool rank_problems(run *state, candidate_set *set, int compiler_index, int core_kind,
                          double deadline, failure *why) {
    const problem_list *problems = &state->asked->problems;
    tuning_case common = {.where = run_placement(state, core_kind, state->asked->threads),
                          .state.random = state->asked->seed};
    for (int i = 0; i < problems->count; i++) {
        AUTO_FREE char *label = problem_label(problems->each[i].record, 0);
        progress_phase(problems->each[i].sizes.count, "timing %s (%d of %d)", label, i + 1,
                       problems->count);
        common.deadline = clock_share(deadline, 1.0 / (problems->count - i));
        if (!rank_problem(state, set, &problems->each[i], compiler_index, common, why))
            return fail(why, why->kind, "timing %s: %s", label, why->text);
    }
    return true;
}

static bool search_with(run *state, int compiler_index, double deadline, failure *why) {
    toolchain *tools = &state->toolchains[compiler_index];
    const settings *asked = state->asked;
    const int kinds = host_kind_count(state->machine);
    AUTO_CLOSE(candidate_set_free) candidate_set set = {0};
    bool going = candidate_set_build(&set, &state->builder, &tools->cc, &tools->targets,
                                     &asked->problems, clock_share(deadline, 0.45), why) &&
                 gating_check_candidates(&set, asked->seed, state->builder.jobs,
                                         clock_share(deadline, 0.35), why);
    for (int kind = 0; going && kind < kinds; kind++)
        going = rank_problems(state, &set, compiler_index, kind,
                              clock_share(deadline, 1.0 / (kinds - kind)), why);
    json *record = json_append(json_get(state->result, "compilers"),
                               record_compiler(&tools->cc, &tools->targets));
    json_set(record, "batches_compiled",
             json_new_int(tools->targets.built.compiled + set.built.compiled));
    return going;
}

bool run_search(run *state, double deadline, failure *why) {
    const int count = state->asked->compiler_count;
    for (int i = 0; i < count; i++)
        if (!search_with(state, i, clock_share(deadline, 1.0 / (count - i)), why))
            return false;
    return true;
}
