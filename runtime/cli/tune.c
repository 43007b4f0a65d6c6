/* ropetune tune */
#include "tune/tune.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/compare.h"
#include "cli/summary.h"
#include "cli/usage.h"
#include "lib/spec.h"
#include "measure/workload.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#define REPORT_FILE "report.html"
enum { SHORT_BUDGET = 30 }; /* seconds; below it, the defaults ask for less */

static const option_info tune_options[] = {
    {"dtype", "LIST", "f32, f16, bf16 (default: all)"},
    {"ops", "LIST", "rotate, unaligned, copy, shift, prologue, inverse, tables, all"},
    {"tokens", "LIST", "the sizes of call to tune apart (default: 1,16,512,4096)"},
    {"threads", "N", "time with this many pinned threads (default: 1)"},
    {"cc", "LIST", "the compilers to tune for (default: $CC or cc)"},
    {"max-isa", "NAME", "tune as if the CPU had nothing better, for example avx2"},
    {"budget", "SECONDS", "for the whole run (default: 45)"},
    OPTION_PREFIX,
    {"out", "DIR", "for " HEADER_FILE " and " RESULT_FILE " (default: results/local)"},
    {"html", NULL, "also write " REPORT_FILE " there"},
    OPTION_CACHE,
    OPTION_SEED,
    {0},
};

/* The inverse and callers' tables change only where angles come from, so they run, and are tuned,
 * as rotations in and out of place. */
static bool read_ops(const options *parsed, settings *asked, failure *why) {
    enum { INVERSE = ROPE_OPS, TABLES, ALL, WORDS };
    const char *words[WORDS] = {[INVERSE] = "inverse", [TABLES] = "tables", [ALL] = "all"};
    memcpy(words, op_names, sizeof op_names);
    const unsigned alibi = 1U << ROPE_OP_ALIBI;
    const bool biased = rope_is_alibi(&asked->model->ropes[0].spec);
    unsigned chosen = biased ? alibi : 1U << ROPE_OP_ROTATE;
    if (!option_choices(parsed, "ops", words, WORDS, &chosen, why))
        return false;
    if (biased ? chosen & ~(alibi | 1U << ALL) : chosen & alibi)
        return fail(why, FAILED_INPUT, "--ops %s: %s uses %s; leave --ops out",
                    option_text(parsed, "ops"), asked->model->name,
                    biased ? "ALiBi and has no rotation" : "a rotation, not ALiBi");
    if (chosen >> ALL)
        chosen = biased ? alibi : alibi - 1;
    if (chosen >> INVERSE)
        chosen |= 1U << ROPE_OP_ROTATE | 1U << ROPE_OP_COPY;
    asked->f32_ops = option_text(parsed, "ops") || biased || asked->budget < SHORT_BUDGET
                         ? 0
                         : 1U << ROPE_OP_UNALIGNED;
    asked->ops = chosen & ((1U << ROPE_OPS) - 1);
    return true;
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* Enough tokens for the data to outgrow the caches, within 128 MiB of f32. */
static int uncached_tokens(const model *loaded, rope_op op) {
    const model_rope *first = &loaded->ropes[0];
    scenario what = {rope_is_alibi(&first->spec) ? ROPE_OP_ALIBI : op, first->spec,
                     first->shared_key};
    what.spec.dtype = ROPE_F32;
    int tokens = op == ROPE_OP_SHIFT ? 32768 : 4096;
    while (tokens > 512 && scenario_memory(&what, tokens) - scenario_memory(&what, 0) > 128 << 20)
        tokens /= 2;
    return tokens;
}

static bool read_tokens(const options *parsed, settings *asked, failure *why) {
    int listed[MAX_REGIMES] = {1, 16, 512, uncached_tokens(asked->model, ROPE_OP_ROTATE)};
    int count = asked->budget < SHORT_BUDGET ? 3 : 4;
    if (!option_ints(parsed, "tokens", 1, MAX_TOKENS, listed, MAX_REGIMES, &count, why))
        return false;
    qsort(listed, count, sizeof *listed, ascending);
    for (int i = 0; i < count; i++)
        if (i == 0 || listed[i] != listed[i - 1])
            asked->tokens[asked->regimes++] = listed[i];
    if (asked->regimes == 4 && !option_text(parsed, "tokens"))
        asked->shift_tokens = uncached_tokens(asked->model, ROPE_OP_SHIFT);
    return true;
}

static bool read_settings(const options *parsed, char *compilers, settings *asked, failure *why) {
    int64_t threads = 1;
    asked->dtypes = asked->layouts = ~0U;
    asked->budget = 45;
    asked->max_isa = option_text(parsed, "max-isa");
    asked->cache = option_text(parsed, "cache");
    asked->out = option_text(parsed, "out") ? option_text(parsed, "out") : "results/local";
    const bool read =
        option_choices(parsed, "dtype", dtype_names, COUNT_OF(dtype_names), &asked->dtypes, why) &&
        option_choices(parsed, "layout", layout_names, COUNT_OF(layout_names), &asked->layouts,
                       why) &&
        common_compilers(compilers, asked, why) &&
        option_int(parsed, "threads", 1, 1024, &threads, why) &&
        option_number(parsed, "budget", 0.1, 86400, &asked->budget, why) &&
        read_ops(parsed, asked, why) && read_tokens(parsed, asked, why) &&
        common_seed(parsed, &asked->seed, why) && common_prefix(parsed, &asked->prefix, why);
    asked->threads = (int)threads;
    return read;
}

static void print_outcome(const settings *asked, const json *result) {
    summary_warn(result);
    const double seconds = json_number_at(result, "seconds");
    if (seconds > asked->budget)
        progress_note("note: checking the general kernels and the header took the run to %.0f s, "
                      "past --budget",
                      seconds);
    summary_print(result);
    printf("\nheader: %s/" HEADER_FILE "\nresult: %s/" RESULT_FILE "\n", asked->out, asked->out);
    usage_print(asked->model);
}

static bool offer_report(const char *given, bool wanted, failure *why) {
    char *out =
        text_format("%s%s", *given == '-' ? "./" : "", given); /* or it reads as an option */
    char *page = text_format("%s/" REPORT_FILE, out);
    const bool done = !wanted || compare_write_report(out, page, why);
    if (!wanted) {
        char *words[] = {text_for_shell(program_invocation_name), text_for_shell(out),
                         text_for_shell(page)};
        printf("For a report with charts (or add --html next time):\n  %s compare %s --html %s\n",
               words[0], words[1], words[2]);
        free(words[0]), free(words[1]), free(words[2]);
    } else if (done) {
        printf("report: %s\n", page);
    }
    free(page), free(out);
    return done;
}

static bool run_tune(const options *parsed, failure *why) {
    model *loaded = model_load(parsed->operand_count ? parsed->operands[0] : NULL, parsed, why);
    settings asked = {.model = loaded};
    char *compilers = text_format("%s", common_compiler(parsed));
    host *machine = loaded && read_settings(parsed, compilers, &asked, why) ? host_open(why) : NULL;
    json *result = NULL;
    if (machine) {
        model_print_remarks(stderr, loaded);
        signal(SIGPIPE, SIG_IGN); /* a reader of the progress may leave, as `head` does */
        result = tune(&asked, machine, why);
        signal(SIGPIPE, SIG_DFL);
        host_close(machine);
    }
    if (result)
        print_outcome(&asked, result);
    const bool done = result && offer_report(asked.out, option_text(parsed, "html") != NULL, why);
    json_free(result);
    free(compilers);
    model_free(loaded);
    return done;
}

const command tune_command = {
    .name = "tune",
    .operands = "[MODEL]",
    .max_operands = 1,
    .summary = "Find the fastest correct kernels for a model on this CPU, and write the header.",
    .examples =
        "  ropetune tune                       the Llama 3.1 8B shape, every type and layout\n"
        "  ropetune tune path/to/config.json --dtype bf16 --layout half\n"
        "  ropetune tune model.gguf --ops rotate,prologue --threads 4 --prefix mine\n"
        "  ropetune tune --head-dim 80 --rotary-dim 32 --q-heads 32 --kv-heads 32\n",
    .tables = {tune_options, model_options},
    .print_more_help = model_print_presets,
    .run = run_tune,
};
