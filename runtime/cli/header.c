/* ropetune header */
#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "cli/commands.h"
#include "host/host.h"
#include "results/fleet.h"
#include "tune/finished_header.h"

#include <inttypes.h>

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
    AUTO_JSON json *available =
        generator_manifest(builder, "available", fleet_candidates(set), why);
    if (!available)
        return false;
    AUTO_CLOSE(comparison_close) comparison among = comparison_open(set);
    AUTO_JSON json *notes = json_new_list(), *merged = fleet_merge(&among, available, notes);
    FOR_EACH_ITEM (note, notes)
        progress_note("note: %s", json_text(note));
    return header_render(builder, merged, prefix, path, why);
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
    AUTO_HOST host *machine = host_open(why);
    AUTO_CLOSE(output_close) output header = {0};
    AUTO_CLOSE(build_context_close) build_context builder = {0};
    return machine && output_open(&header, "out", asked->out, why) &&
           build_context_open(&builder, asked->cache, host_cpu_count(machine), why) &&
           render(set, &builder, asked->prefix, header.draft, why) &&
           verify(asked, &builder, header.draft, why) &&
           file_publish(header.draft, header.path, why);
}

static bool run_header(const options *parsed, failure *why) {
    settings asked = {.out = option_text(parsed, "out"), .cache = option_text(parsed, "cache")};
    if (!asked.out)
        return fail(why, FAILED_INPUT, "header needs --out FILE; see `ropetune header --help`");
    AUTO_FREE char *compilers = text_format("%s", common_compiler(parsed));
    AUTO_CLOSE(results_free) result_set set = {0};
    if (!common_compilers(compilers, &asked, why) || !common_seed(parsed, &asked.seed, why) ||
        !common_prefix(parsed, &asked.prefix, why) ||
        !results_read(&set, parsed->operands, parsed->operand_count, why) ||
        !fleet_check_models(&set, why) || !write_header(&set, &asked, why))
        return false;
    printf("header: %s\n", asked.out);
    if (json_length(set.results) > 1)
        progress_note("`ropetune verify` on each of the other machines checks the kernels that "
                      "run only there");
    return true;
}

const command header_command = {
    .name = "header",
    .operands = "RESULT...",
    .summary = "Write one header from one or several machines' results, with no new measurement.",
    .examples = "  ropetune header results/*/llama-3.1-8b --out rope_tuned.h\n"
                "  ropetune header results/local --prefix mine --cc gcc,clang --out mine.h\n",
    .tables = {header_options},
    .run = run_header,
};
