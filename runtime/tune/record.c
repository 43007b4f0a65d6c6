#include "tune/record.h"

#include "base/names.h"

#include <time.h>

enum { DIGITS = 4 };
#define BUSY_CPU_SHARE 0.9
#define NOISY 0.03

static json *new_figure(double value) { return json_new_rounded(value, DIGITS); }

static json *new_samples(const samples *timed) {
    json *list = json_new_list();
    for (int i = 0; i < timed->count; i++)
        json_append(list, new_figure(timed->ns[i]));
    return list;
}

static json *new_estimate(estimate of) {
    json *list = json_new_list();
    json_append(list, new_figure(of.median));
    json_append(list, new_figure(of.low));
    json_append(list, new_figure(of.high));
    return list;
}

static json *new_settings(const settings *asked) {
    json *record = json_new_map();
    json *tokens = json_set(record, "tokens", json_new_list());
    for (int i = 0; i < asked->regimes; i++)
        json_append(tokens, json_new_int(asked->tokens[i]));
    json_set(record, "threads", json_new_int(asked->threads));
    json_set(record, "max_isa", json_new_text(asked->max_isa));
    json_set(record, "budget", json_new_number(asked->budget));
    json_set(record, "seed", json_new_int((int64_t)asked->seed));
    return record;
}

json *record_begin(const settings *asked, const host *machine) {
    char date[16];
    struct tm parts;
    strftime(date, sizeof date, "%F", gmtime_r(&(time_t){time(NULL)}, &parts));
    json *result = json_new_map();
    json_set(result, "format", json_new_int(RESULT_FORMAT));
    json_set(result, "ropetune", json_new_text(ROPETUNE_VERSION));
    json_set(result, "templates", NULL);
    json_set(result, "date", json_new_text(date));
    json_set(result, "seconds", NULL);
    json_set(result, "host", host_record(machine, 0));
    json *others = json_set(result, "other_core_kinds", json_new_list());
    for (int kind = 1; kind < host_kind_count(machine); kind++)
        json_append(others, host_record(machine, kind));
    json_set(result, "compilers", json_new_list());
    json_set(result, "model", model_record(asked->model));
    json_set(result, "settings", new_settings(asked));
    json_set(result, "counters", NULL);
    json_set(result, "threading", NULL);
    json_set(result, "accuracy", json_new_list());
    json_set(result, "problems", json_new_list());
    return result;
}

json *record_compiler(const compiler *cc, const target_list *targets) {
    json *record = json_new_map();
    json_set(record, "family", json_new_text(cc->family));
    json_set(record, "version", json_new_text(cc->version));
    json_set(record, "flags", json_new_text(COMPILER_FLAGS));
    json_set(record, "targets", targets_record(targets));
    return record;
}

static json *new_timing(const runner *one) {
    static const char *const stages[] = {NULL, "screen", "heat", "final"};
    if (one->stage == STAGE_NONE)
        return NULL;
    json *record = json_new_map();
    json_set(record, "stage", json_new_text(stages[one->stage]));
    json_set(record, "ns", new_estimate(stats_median(&one->timed)));
    json_set(record, "over_winner", new_estimate(one->over_winner));
    json_set(record, "floor_ratio", new_figure(one->floor_ratio));
    json_set(record, "samples", new_samples(&one->timed));
    json *counts = json_set(record, "counters", json_new_list());
    for (int i = 0; i < COUNTER_COUNT; i++)
        json_append(counts, new_figure(one->counts[i]));
    return record;
}

static json *new_candidate(const contests *held, int index) {
    const candidate *one = held->entered[index];
    json *record = json_new_map();
    json_set(record, "name", json_new_text(one->kernel.name));
    json_set(record, "axes", json_share(json_get(one->entry, "axes")));
    json_set(record, "outcome", json_new_text(outcome_names[one->outcome]));
    if (*one->detail)
        json_set(record, "detail", json_new_text(one->detail));
    if (one->outcome != OUTCOME_PASSED)
        return record;
    json_set(record, "error", json_new_rounded(one->error, 2));
    json *timings = json_set(record, "timings", json_new_list());
    for (int i = 0; i < held->race_count; i++)
        json_append(timings, new_timing(&held->races[i].runners[index]));
    return record;
}

/* The most tokens that fit the smallest cache that holds the contest's data; null if none does. */
static json *new_cache_tokens(const race *contest, double bytes) {
    for (int level = 1; level <= 3; level++) {
        const double size =
            contest->where.threads *
            (double)host_cache_bytes(contest->where.machine, contest->where.core_kind, level);
        if (size >= bytes)
            return json_new_int((int64_t)(size / bytes * contest->tokens));
    }
    return NULL;
}

static json *new_contest(const race *contest) {
    json *record = json_new_map();
    json_set(record, "tokens", json_new_int(contest->tokens));
    json_set(record, "bytes",
             json_new_int((int64_t)scenario_traffic(&contest->what, contest->tokens)));
    const footprint touched = scenario_footprint(&contest->what, contest->tokens);
    json_set(record, "elements", json_new_int((int64_t)touched.elements));
    json_set(record, "working_set", json_new_int((int64_t)touched.bytes));
    json_set(record, "cache_tokens", new_cache_tokens(contest, touched.bytes));
    json_set(record, "winner", json_new_text(contest->runners[contest->winner].kernel->name));
    json *ties = json_set(record, "ties", json_new_list());
    for (int i = 0; i < contest->count; i++)
        if (contest->runners[i].tied && i != contest->winner)
            json_append(ties, json_new_text(contest->runners[i].kernel->name));
    json_set(record, "noise", json_new_rounded(contest->noise, 2));
    json_set(record, "drift", json_new_rounded(contest->drift, 2));
    json_set(record, "cpu_share", json_new_rounded(contest->cpu_share, 2));
    json_set(record, "noisy",
             json_new_bool(contest->cpu_share < BUSY_CPU_SHARE || contest->noise > NOISY));
    json_set(record, "pinned", json_new_bool(contest->seen.pinned));
    json_set(record, "samples_kept", json_new_int(contest->seen.kept));
    json_set(record, "samples_dropped", json_new_int(contest->seen.dropped));
    return record;
}

json *record_problem(const contests *held, int compiler_index, int core_kind) {
    json *record = problem_record(held->posed);
    json_set(record, "compiler", json_new_int(compiler_index));
    json_set(record, "core_kind", json_new_int(core_kind));
    json *list = json_set(record, "contests", json_new_list());
    for (int i = 0; i < held->race_count; i++)
        json_append(list, new_contest(&held->races[i]));
    list = json_set(record, "candidates", json_new_list());
    for (int i = 0; i < held->count; i++)
        json_append(list, new_candidate(held, i));
    return record;
}

void record_confirmation(json *contest, const confirmation *timed) {
    const bool plain = timed->plain.count > 0;
    json_set(contest, "header_ns", new_estimate(stats_median(&timed->tuned)));
    json_set(contest, "floor_ns", new_estimate(stats_median(&timed->floor)));
    json_set(contest, "plain_ns", plain ? new_estimate(stats_median(&timed->plain)) : NULL);
    json_set(contest, "floor_ratio", new_estimate(stats_ratio(&timed->tuned, &timed->floor)));
    json_set(contest, "plain_speedup",
             plain ? new_estimate(stats_ratio(&timed->plain, &timed->tuned)) : NULL);
}
