/* ropetune verify */
#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "host/host.h"
#include "tune/finished_header.h"

#include <inttypes.h>
#include <stdlib.h>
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
    char *all = text_format(" | %s | ", then), *one = text_format(" | %s | ", now);
    if (!strstr(all, one))
        printf("stale: tuned with the %s %s, and this is %s; tuning again may be faster\n", what,
               then, now);
    free(all), free(one);
}

static bool verify(const char *path, const build_context *builder, const compiler *cc,
                   const host *machine, uint64_t seed, failure *why) {
    header_gate gate = {.seed = seed, .trials = TRIALS};
    progress_note("verifying %s (seed %" PRIu64 ")", path, seed);
    json *version = header_verify(&gate, builder, cc, path, why)
                        ? generator_manifest(builder, "version", json_new_map(), why)
                        : NULL;
    if (!version)
        return false;
    const header_api *header = gate.header;
    json *here = host_record(machine, 0);
    printf("%s passed: %d kernels, %" PRId64 " elements; %d more kernels do not run on this CPU\n",
           path, gate.kernels, gate.total.compared, gate.unsupported);
    print_if_stale("CPU", header->tuned_cpu, json_text_at(here, "cpu"));
    print_if_stale("microarchitecture", header->tuned_microarchitecture,
                   json_text_at(here, "microarchitecture"));
    print_if_stale("compiler", header->tuned_compiler, cc->version);
    print_if_stale("templates", header->tuned_templates, json_text_at(version, "templates"));
    json_free(here), json_free(version);
    return true;
}

static bool run_verify(const options *parsed, failure *why) {
    uint64_t seed = 0;
    compiler cc;
    build_context builder = {0};
    host *machine = common_seed(parsed, &seed, why) ? host_open(why) : NULL;
    if (!machine)
        return false;
    const bool passed =
        compiler_identify(&cc, common_compiler(parsed), why) &&
        build_context_open(&builder, option_text(parsed, "cache"), host_cpu_count(machine), why) &&
        verify(parsed->operands[0], &builder, &cc, machine, seed, why);
    build_context_close(&builder);
    host_close(machine);
    return passed;
}

const command verify_command = {
    .name = "verify",
    .operands = "HEADER",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Run the full gate on a tuned header, and say whether it is stale here.",
    .examples = "  ropetune verify results/local/rope_tuned.h\n"
                "  ropetune verify engine/rope_tuned.h --cc clang\n",
    .tables = {verify_options},
    .run = run_verify,
};
