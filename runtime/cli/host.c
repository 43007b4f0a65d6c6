/* ropetune host */
#include "host/host.h"

#include "base/progress.h"
#include "candidates/targets.h"
#include "cli/commands.h"
#include "host/counters.h"
#include "tune/record.h"

#include <string.h>

static const option_info host_options[] = {
    {"json", NULL, "print JSON"},
    {"cc", "CC", "the compiler whose targets are probed (default: $CC or cc)"},
    OPTION_CACHE,
    {0},
};

typedef struct {
    const host *machine;
    int kind;
    counters_status status;
} counter_probe;

static void probe_counters(void *context) {
    counter_probe *probe = context;
    host_pin(probe->machine, probe->kind, 0);
    counters *opened = counters_open();
    probe->status = counters_describe(opened);
    counters_close(opened);
}

/* As in a result, the first kind's counters stand at the top level, and any other's in its map. */
static json *counters_owner(json *report, int kind) {
    return kind == 0 ? report : json_at(json_get(report, "core_kinds"), kind);
}

static bool add_core_kinds(json *report, const host *machine, failure *why) {
    json *kinds = json_set(report, "core_kinds", json_new_list());
    for (int kind = 0; kind < host_kind_count(machine); kind++) {
        json_append(kinds, host_record(machine, kind));
        counter_probe probe = {.machine = machine, .kind = kind};
        if (!child_call(probe_counters, &probe, sizeof probe, 30, "probing the counters failed",
                        why))
            return false;
        counters_record(counters_owner(report, kind), &probe.status);
    }
    return true;
}

static const char *value_text(json *value) {
    if (!value)
        return "unknown";
    return json_kind_of(value) == JSON_STRING ? json_text(value) : json_compact(value);
}

static void print_cores(const json *kind) {
    puts("cores");
    FOR_EACH_MEMBER (fact, kind)
        if (strcmp(fact.key, "caches") == 0) {
            FOR_EACH_MEMBER (cache, fact.value)
                printf("  bytes of %-9s %s\n", cache.key, value_text(cache.value));
        } else if (strcmp(fact.key, "counters") != 0) {
            printf("  %-18s %s\n", fact.key, value_text(fact.value));
        }
}

static void print_counters(const json *record, const json *kind) {
    printf("counters");
    if (!json_text_is(kind, "core_kind", "uniform"))
        printf(" of the %s cores", json_text_at(kind, "core_kind"));
    printf(", with %s\n", json_text_at(record, "library"));
    if (json_get(record, "library_error"))
        printf("  PAPI did not start, so Linux is asked directly: %s\n",
               json_text_at(record, "library_error"));
    for (int id = 0; id < COUNTER_COUNT; id++) {
        const json *event = json_at(json_get(record, "events"), id);
        const json *source = json_at(json_get(record, "sources"), id);
        if (event)
            printf("  %-18s %s, from %s\n", counter_names[id], json_text(event), json_text(source));
        else
            printf("  %-18s missing\n", counter_names[id]);
    }
    if (json_get(record, "reason"))
        printf("  why: %s\n  what would help: %s\n", json_text_at(record, "reason"),
               json_text_at(record, "advice"));
}

static void print_report(json *report, const target_list *targets) {
    const json *kinds = json_get(report, "core_kinds");
    FOR_EACH_ITEM (kind, kinds)
        print_cores(kind);
    printf("targets, with %s\n", json_text_at(json_get(report, "compiler"), "version"));
    for (const probed_target *one = targets->each; one < targets->each + targets->count; one++)
        printf("  %-18s %s\n", one->name, one->status == TARGET_USABLE ? "usable" : one->reason);
    for (int kind = 0; kind < json_length(kinds); kind++)
        print_counters(json_get(counters_owner(report, kind), "counters"), json_at(kinds, kind));
}

static bool run_host(const options *parsed, failure *why) {
    AUTO_HOST host *machine = host_open(why);
    AUTO_JSON json *report = json_new_map();
    AUTO_CLOSE(build_context_close) build_context builder = {0};
    AUTO_CLOSE(targets_free) target_list targets = {0};
    compiler cc;
    const bool probed =
        machine && add_core_kinds(report, machine, why) &&
        compiler_identify(&cc, common_compiler(parsed), why) &&
        build_context_open(&builder, option_text(parsed, "cache"), host_cpu_count(machine), why) &&
        targets_probe(&targets, &builder, &cc, NULL, why);
    progress_clear();
    if (!probed)
        return false;
    json_set(report, "compiler", record_compiler(&cc, &targets));
    AUTO_FREE char *as_json = json_pretty(report, RESULT_LINE_DEPTH - 1);
    if (option_text(parsed, "json"))
        fputs(as_json, stdout);
    else
        print_report(report, &targets);
    return true;
}

const command host_command = {
    .name = "host",
    .operands = "",
    .summary = "Describe this machine: CPU, caches, targets, and counters or why they are missing.",
    .examples = "  ropetune host\n  ropetune host --json --cc clang\n",
    .tables = {host_options},
    .run = run_host,
};
