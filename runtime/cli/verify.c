/* ropetune verify */
#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "cli/commands.h"
#include "host/host.h"
#include "tune/finished_header.h"

#include <inttypes.h>
#include <string.h>

enum { TRIALS = 48 };

static const option_info verify_options[] = {
    {"cc", "CC", "the compiler to build it with (default: $CC or cc)"},
    OPTION_CACHE,
    OPTION_SEED,
    {0},
};

/* `then` lists every machine's and compiler's, with " | " between. */
static void print_if_stale(const char *what, const char *then, const char *now) {
    AUTO_FREE char *all = text_format(" | %s | ", then), *one = text_format(" | %s | ", now);
    if (!strstr(all, one))
        printf("stale: tuned with the %s %s, and this is %s; tuning again may be faster\n", what,
               then, now);
}

static bool run_verify(const options *parsed, failure *why) {
    const char *path = parsed->operands[0];
    header_gate gate = {.trials = TRIALS};
    compiler cc;
    AUTO_HOST host *machine = common_seed(parsed, &gate.seed, why) ? host_open(why) : NULL;
    AUTO_CLOSE(build_context_close) build_context builder = {0};
    if (!machine || !compiler_identify(&cc, common_compiler(parsed), why) ||
        !build_context_open(&builder, option_text(parsed, "cache"), host_cpu_count(machine), why))
        return false;
    progress_note("verifying %s (seed %" PRIu64 ")", path, gate.seed);
    if (!header_verify(&gate, &builder, &cc, path, why))
        return false;
    AUTO_JSON json *version = generator_manifest(&builder, "version", json_new_map(), why);
    if (!version)
        return false;

    const header_api *header = gate.header;
    AUTO_JSON json *here = host_record(machine, 0);
    printf("%s passed: %d kernels, %" PRId64 " elements; %d more kernels do not run on this CPU\n",
           path, gate.kernels, gate.total.compared, gate.unsupported);
    print_if_stale("CPU", header->tuned_cpu, json_text_at(here, "cpu"));
    print_if_stale("microarchitecture", header->tuned_microarchitecture,
                   json_text_at(here, "microarchitecture"));
    print_if_stale("compiler", header->tuned_compiler, cc.version);
    print_if_stale("templates", header->tuned_templates, json_text_at(version, "templates"));
    return true;
}

const command verify_command = {
    .name = "verify",
    .operands = "HEADER",
    .summary = "Run the full gate on a tuned header, and say whether it is stale here.",
    .examples = "  ropetune verify results/local/rope_tuned.h\n"
                "  ropetune verify engine/rope_tuned.h --cc clang\n",
    .tables = {verify_options},
    .run = run_verify,
};
