#include "tune/record.h"

#include "measure/figures.h"

#include <time.h>

#define BUSY_CPU_SHARE 0.9
#define NOISY 0.03

static json *new_settings(const settings *asked) {
    const size_list *sizes = &asked->problems.each[0].sizes;
    const bool counts_tokens = json_text_is(asked->problems.each[0].record, "unit", "tokens");
    json *record = json_new_map();
    json *tokens = json_set(record, "tokens", json_new_list());
    for (int i = 0; counts_tokens && i < sizes->count; i++)
        json_append(tokens, json_new_int(sizes->each[i]));
    json_set(record, "threads", json_new_int(asked->threads));
    json_set(record, "max_isa", json_new_text(asked->max_isa));
    json_set(record, "budget", json_new_number(asked->budget));
    json_set(record, "seed", json_new_int((int64_t)asked->seed));
    json_set(record, "prefix", json_new_text(asked->prefix));
    return record;
}

json *record_today(void) {
    char date[16];
    strftime(date, sizeof date, "%F", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    return json_new_text(date);
}

json *record_threading(int threads, int pay_from) {
    json *record = json_new_map();
    json_set(record, "threads", json_new_int(threads));
    json_set(record, "pay_from", json_new_int(pay_from));
    return record;
}

json *record_begin(const settings *asked, const host *machine) {
    json *result = json_new_map();
    json_set(result, "format", json_new_int(RESULT_FORMAT));
    json_set(result, "ropetune", json_new_text(ROPETUNE_VERSION));
    json_set(result, "templates", NULL);
    json_set(result, "date", record_today());
    json_set(result, "seconds", NULL);
    json_set(result, "host", host_record(machine, 0));
    json *others = json_set(result, "other_core_kinds", json_new_list());
    for (int kind = 1; kind < host_kind_count(machine); kind++)
        json_append(others, host_record(machine, kind));
    json_set(result, "compilers", json_new_list());
    json_set(result, "model", model_record(asked->model));
    json_set(result, "settings", new_settings(asked));
    json_set(result, "counters", NULL);
    json_set(result, "threading", record_threading(1, 0));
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

static json *new_timing(const timed_candidate *one) {
    static const char *const stages[] = {NULL, "screen", "shortlist", "final"};
    if (one->stage == STAGE_NONE)
        return NULL;
    json *record = json_new_map();
    json_set(record, "stage", json_new_text(stages[one->stage]));
    json_set(record, "ns", estimate_record(stats_median(&one->timed)));
    json_set(record, "over_winner", estimate_record(one->over_winner));
    json_set(record, "floor_ratio", figure_record(one->floor_ratio));
    json_set(record, "samples", samples_record(&one->timed));
    json_set(record, "counters", figures_record(one->counts, COUNTER_COUNT));
    return record;
}

static json *new_candidate(const ranking *ranked, int index) {
    const candidate *one = ranked->entered[index];
    json *record = json_subset(one->entry, (const char *[]){"name", "axes", NULL});
    json_set(record, "outcome", json_new_text(outcome_names[one->outcome]));
    if (*one->detail)
        json_set(record, "detail", json_new_text(one->detail));
    if (one->outcome != OUTCOME_PASSED)
        return record;
    json_set(record, "error", json_new_rounded(one->error, 2));
    json *timings = json_set(record, "timings", json_new_list());
    for (int i = 0; i < ranked->of->sizes.count; i++)
        json_append(timings, new_timing(&ranked->cases[i].candidates[index]));
    return record;
}

/* The largest size that fits the smallest cache that holds the case's data; null if none does. */
static json *new_cache_size(const tuning_case *timed, double bytes) {
    const placement *where = &timed->where;
    for (int level = 1; level <= 3; level++) {
        const double room =
            where->threads * (double)host_cache_bytes(where->machine, where->core_kind, level);
        if (room >= bytes)
            return json_new_int((int64_t)(room / bytes * timed->what.size));
    }
    return NULL;
}

static json *new_case(const tuning_case *timed) {
    const footprint touched = scenario_footprint(&timed->what);
    json *record = json_new_map();
    json_set(record, "size", json_new_int(timed->what.size));
    json_set(record, "bytes", json_new_int((int64_t)touched.traffic));
    json_set(record, "elements", json_new_int((int64_t)touched.elements));
    json_set(record, "working_set", json_new_int((int64_t)touched.working_set));
    json_set(record, "cache_size", new_cache_size(timed, touched.working_set));
    json_set(record, "winner", json_new_text(timed->candidates[timed->winner].kernel->name));
    json *ties = json_set(record, "ties", json_new_list());
    int screened = 0;
    for (int i = 0; i < timed->count; i++) {
        screened += timed->candidates[i].stage != STAGE_NONE;
        if (timed->candidates[i].tied && i != timed->winner)
            json_append(ties, json_new_text(timed->candidates[i].kernel->name));
    }
    json_set(record, "searched", json_new_bool(2 * screened >= timed->eligible));
    json_set(record, "noise", json_new_rounded(timed->noise, 2));
    json_set(record, "drift", json_new_rounded(timed->drift, 2));
    json_set(record, "cpu_share", json_new_rounded(timed->cpu_share, 2));
    json_set(record, "noisy",
             json_new_bool(timed->cpu_share < BUSY_CPU_SHARE || timed->noise > NOISY));
    json_set(record, "pinned", json_new_bool(timed->state.pinned));
    json_set(record, "samples_kept", json_new_int(timed->state.kept));
    json_set(record, "samples_dropped", json_new_int(timed->state.dropped));
    return record;
}

json *record_problem(const ranking *ranked, int compiler_index, int core_kind) {
    json *record = json_subset(ranked->of->record,
                               (const char *[]){"operation", "key", "shape", "unit", "spec", NULL});
    json_set(record, "compiler", json_new_int(compiler_index));
    json_set(record, "core_kind", json_new_int(core_kind));
    json *list = json_set(record, "cases", json_new_list());
    for (int i = 0; i < ranked->of->sizes.count; i++)
        json_append(list, new_case(&ranked->cases[i]));
    list = json_set(record, "candidates", json_new_list());
    for (int i = 0; i < ranked->count; i++)
        json_append(list, new_candidate(ranked, i));
    return record;
}

void record_confirmation(json *record, const confirmation *timed) {
    const samples *tuned = &timed->tuned_ns, *floor = &timed->floor_ns, *plain = &timed->plain_ns;
    json_set(record, "header_ns", estimate_record(stats_median(tuned)));
    json_set(record, "floor_ns", estimate_record(stats_median(floor)));
    json_set(record, "plain_ns", plain->count ? estimate_record(stats_median(plain)) : NULL);
    json_set(record, "floor_ratio", estimate_record(stats_ratio(tuned, floor)));
    json_set(record, "plain_speedup",
             plain->count ? estimate_record(stats_ratio(plain, tuned)) : NULL);
}
