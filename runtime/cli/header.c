/* ropetune header */
#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/named_output.h"
#include "host/host.h"
#include "results/fleet.h"
#include "tune/finished_header.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static const option_info header_options[] = {
    {"out", "FILE", "the header to write"},
    OPTION_PREFIX,
    {"cc", "LIST", "the compilers to verify it with (default: $CC or cc)"},
    OPTION_CACHE,
    OPTION_SEED,
    {0},
};

static bool render(const result_set *set, const build_context *builder, const char *prefix,
                   const char *path, failure *why) {
    json *available = generator_manifest(builder, "available", fleet_candidates(set), why);
    if (!available)
        return false;
    comparison among;
    comparison_open(&among, set);
    json *notes = json_new_list(), *merged = fleet_merge(&among, available, notes);
    for (int i = 0; i < json_length(notes); i++)
        progress_note("note: %s", json_text(json_at(notes, i)));
    const bool done = header_render(builder, merged, prefix, path, why);
    comparison_close(&among);
    json_free(merged), json_free(notes), json_free(available);
    return done;
}

static bool verify(const settings *asked, const build_context *builder, const char *path,
                   failure *why) {
    for (int i = 0; i < asked->compiler_count; i++) {
        compiler cc;
        header_gate gate = {.seed = asked->seed};
        if (!compiler_identify(&cc, asked->compilers[i], why) ||
            !header_verify(&gate, builder, &cc, path, why))
            return false;
        progress_note("%s: %d kernels passed (seed %" PRIu64 "); %d more do not run on this CPU",
                      cc.version, gate.kernels, asked->seed, gate.unsupported);
    }
    return true;
}

static bool write_header(const result_set *set, const settings *asked, failure *why) {
    host *machine = host_open(why);
    if (!machine)
        return false;
    build_context builder = {0};
    output header;
    const bool done = output_open(&header, "out", asked->out, why) &&
                      build_context_open(&builder, asked->cache, host_cpu_count(machine), why) &&
                      render(set, &builder, asked->prefix, header.draft, why) &&
                      verify(asked, &builder, header.draft, why) && output_publish(&header, why);
    build_context_close(&builder);
    output_close(&header);
    host_close(machine);
    return done;
}

static bool run_header(const options *parsed, failure *why) {
    settings asked = {.out = option_text(parsed, "out"), .cache = option_text(parsed, "cache")};
    if (!asked.out)
        return fail(why, FAILED_INPUT, "header needs --out FILE; see `ropetune header --help`");
    char *compilers = text_format("%s", common_compiler(parsed));
    result_set set = {0};
    const bool done = common_compilers(compilers, &asked, why) &&
                      common_seed(parsed, &asked.seed, why) &&
                      common_prefix(parsed, &asked.prefix, why) &&
                      results_read(&set, parsed->operands, parsed->operand_count, why) &&
                      fleet_check_models(&set, why) && write_header(&set, &asked, why);
    if (done)
        printf("header: %s\n", asked.out);
    if (done && json_length(set.results) > 1)
        progress_note("`ropetune verify` on each of the other machines checks the kernels that "
                      "run only there");
    results_free(&set);
    free(compilers);
    return done;
}

const command header_command = {
    .name = "header",
    .operands = "RESULT...",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .summary = "Write one header from one or several machines' results, with no new measurement.",
    .examples = "  ropetune header results/*/llama-3.1-8b --out rope_tuned.h\n"
                "  ropetune header results/local --prefix mine --cc gcc,clang --out mine.h\n",
    .tables = {header_options},
    .run = run_header,
};
