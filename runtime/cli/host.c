/* ropetune host */
#include "host/host.h"

#include "base/progress.h"
#include "candidates/targets.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "tune/record.h"

#include <stdlib.h>

static const option_info host_options[] = {
    {"json", NULL, "print JSON"},
    {"cc", "CC", "the compiler whose targets are probed (default: $CC or cc)"},
    OPTION_CACHE,
    {0},
};

typedef struct {
    const host *machine;
    counters_status status;
} counter_probe;

static void probe_counters(void *context) {
    counter_probe *probe = context;
    host_pin(probe->machine, 0, 0);
    counters *opened = counters_open();
    probe->status = counters_describe(opened);
    counters_close(opened);
}

static void print_fields(const json *map, const char *indent) {
    json *keys = json_keys(map);
    for (int i = 0; i < json_length(keys); i++) {
        const char *key = json_text(json_at(keys, i));
        json *value = json_get(map, key);
        if (json_kind_of(value) == JSON_MAP)
            print_fields(value, "bytes of ");
        else
            printf("  %s%-*s %s\n", indent, *indent ? 9 : 18, key,
                   !value                               ? "unknown"
                   : json_kind_of(value) == JSON_STRING ? json_text(value)
                                                        : json_compact(value));
    }
    json_free(keys);
}

static void print_report(const json *report, const target_list *targets,
                         const counters_status *status) {
    const json *kinds = json_get(report, "core_kinds");
    for (int i = 0; i < json_length(kinds); i++) {
        puts("cores");
        print_fields(json_at(kinds, i), "");
    }
    printf("targets, with %s\n", json_text_at(json_get(report, "compiler"), "version"));
    for (const probed_target *one = targets->each; one < targets->each + targets->count; one++)
        printf("  %-18s %s\n", one->name, one->status == TARGET_USABLE ? "usable" : one->reason);
    printf("counters, with %s\n", status->library);
    for (int i = 0; i < COUNTER_COUNT; i++)
        printf("  %-18s %s\n", counter_names[i],
               status->available[i] ? status->event[i] : "missing");
    if (*status->reason)
        printf("  why: %s\n  what would help: %s\n", status->reason, status->advice);
}

static void describe(const options *parsed, const counter_probe *probe, const compiler *cc,
                     const target_list *targets) {
    json *report = json_new_map();
    json *kinds = json_set(report, "core_kinds", json_new_list());
    for (int kind = 0; kind < host_kind_count(probe->machine); kind++)
        json_append(kinds, host_record(probe->machine, kind));
    json_set(report, "compiler", record_compiler(cc, targets));
    json_set(report, "counters", record_counters(&probe->status));
    char *text = json_pretty(report, RESULT_LINE_DEPTH - 1);
    if (option_text(parsed, "json"))
        fputs(text, stdout);
    else
        print_report(report, targets, &probe->status);
    free(text);
    json_free(report);
}

static bool run_host(const options *parsed, failure *why) {
    host *machine = host_open(why);
    if (!machine)
        return false;
    counter_probe *probe = shared_zeroed(1, sizeof *probe);
    probe->machine = machine;
    child prober = {.function = probe_counters, .context = probe, .seconds = 30};
    compiler cc;
    workshop shop = {0};
    target_list targets = {0};
    const bool done =
        child_run(&prober, "probing the counters failed", why) &&
        compiler_identify(&cc, common_compiler(parsed), why) &&
        workshop_open(&shop, option_text(parsed, "cache"), host_cpu_count(machine), why) &&
        targets_probe(&targets, &shop, &cc, NULL, why);
    progress_clear();
    if (done)
        describe(parsed, probe, &cc, &targets);
    targets_free(&targets);
    workshop_close(&shop);
    shared_free(probe, 1, sizeof *probe);
    host_close(machine);
    return done;
}

const command host_command = {
    .name = "host",
    .operands = "",
    .summary = "Describe this machine: CPU, caches, targets, and counters or why they are missing.",
    .examples = "  ropetune host\n  ropetune host --json --cc clang\n",
    .tables = {host_options},
    .run = run_host,
};
