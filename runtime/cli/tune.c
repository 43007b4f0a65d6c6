/* ropetune tune */
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/summary.h"
#include "tune/run.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum { SHORT_BUDGET = 30 }; /* seconds; below it, the defaults ask for less */

static const option_info tune_options[] = {
    {"threads", "N", "time with this many pinned threads (default: 1)"},
    {"cc", "LIST", "the compilers to tune for (default: $CC or cc)"},
    {"max-isa", "NAME", "tune as if the CPU had nothing better, for example avx2"},
    {"budget", "SECONDS", "for the whole run (default: 80; 45 for the rotation alone)"},
    {"converted-weights", NULL, "the model's Q and K weights were permuted to --layout"},
    OPTION_PREFIX,
    {"out", "DIR", "for " HEADER_FILE " and " RESULT_FILE " (default: results/local)"},
    {"html", NULL, "also write " REPORT_FILE " there"},
    OPTION_CACHE,
    OPTION_SEED,
    {0},
};

/* A model's weights fix its layout, and the other one would rotate the wrong pairs. */
static bool check_layout(const options *parsed, const model *loaded, failure *why) {
    const char *layout = option_text(parsed, "layout");
    if (option_text(parsed, "converted-weights"))
        return (layout && !strchr(layout, ',')) ||
               fail(why, FAILED_INPUT,
                    "--converted-weights needs --layout with the one layout that they have now");
    return !model_layout_is_overridden(loaded) ||
           fail(why, FAILED_INPUT,
                "--layout %s: the weights of %s have the other layout; leave --layout out, or add "
                "--converted-weights if you have permuted them",
                layout, loaded->name);
}

static bool read_settings(const options *parsed, char *compilers, settings *asked, failure *why) {
    int64_t threads = 1;
    asked->budget = SHORT_BUDGET;
    asked->max_isa = option_text(parsed, "max-isa");
    asked->cache = option_text(parsed, "cache");
    asked->out = option_text(parsed, "out") ? option_text(parsed, "out") : "results/local";
    const bool read =
        check_layout(parsed, asked->model, why) && common_compilers(compilers, asked, why) &&
        option_int(parsed, "threads", 1, MAX_THREADS, &threads, why) &&
        option_number(parsed, "budget", 0.1, 86400, &asked->budget, why) &&
        problems_list(&asked->problems, asked->model, parsed, asked->budget < SHORT_BUDGET, why) &&
        common_seed(parsed, &asked->seed, why) && common_prefix(parsed, &asked->prefix, why);
    asked->threads = (int)threads;
    if (!option_text(parsed, "budget"))
        asked->budget = problems_default_budget(&asked->problems);
    return read;
}

static void print_outcome(const settings *asked, const json *result) {
    summary_warn(result);
    const double seconds = json_number_at(result, "seconds");
    if (seconds > asked->budget)
        progress_note("note: the checks and one search, which no budget cuts, took the run to %.0f "
                      "s, past --budget",
                      seconds);
    summary_print(result);
    printf("\nheader: %s/" HEADER_FILE "\nresult: %s/" RESULT_FILE "\n", asked->out, asked->out);
    puts("To use it, copy the header into your project, #include \"" HEADER_FILE
         "\" and link with -lm.\n"
         "It needs no compiler flags, and opens with an example. For this model:");
    for (int i = 0; i < OPERATION_COUNT; i++)
        if (operations[i]->applies(asked->model))
            operations[i]->print_advice(asked->model, result);
}

static bool offer_report(const char *given, bool wanted, failure *why) {
    /* A leading dash would read as an option. */
    AUTO_FREE char *out = text_format("%s%s", *given == '-' ? "./" : "", given);
    AUTO_FREE char *page = text_format("%s/" REPORT_FILE, out);
    if (wanted) {
        if (!compare_write_report(out, page, why))
            return false;
        printf("report: %s\n", page);
        return true;
    }
    AUTO_FREE char *program = text_for_shell(program_invocation_name);
    AUTO_FREE char *quoted_out = text_for_shell(out), *quoted_page = text_for_shell(page);
    printf("For a report with charts (or add --html next time):\n  %s compare %s --html %s\n",
           program, quoted_out, quoted_page);
    return true;
}

static bool run_tune(const options *parsed, failure *why) {
    model *loaded = model_load(parsed->operand_count ? parsed->operands[0] : NULL, parsed, why);
    settings asked = {.model = loaded};
    AUTO_FREE char *compilers = text_format("%s", common_compiler(parsed));
    const bool understood = loaded && read_settings(parsed, compilers, &asked, why);
    AUTO_HOST host *machine = understood ? host_open(why) : NULL;
    AUTO_JSON json *result = NULL;
    if (machine) {
        model_print_remarks(stderr, loaded);
        signal(SIGPIPE, SIG_IGN); /* a reader of the progress may leave, as `head` does */
        result = tune(&asked, machine, why);
        signal(SIGPIPE, SIG_DFL);
    }
    if (result)
        print_outcome(&asked, result);
    problems_free(&asked.problems);
    model_free(loaded);
    return result && offer_report(asked.out, option_text(parsed, "html") != NULL, why);
}

const command tune_command = {
    .name = "tune",
    .operands = "[MODEL]",
    .summary = "Find the fastest correct kernels for a model on this CPU, and write the header.",
    .examples =
        "  ropetune tune                       the Llama 3.1 8B shape, every type and layout\n"
        "  ropetune tune path/to/config.json --dtype bf16\n"
        "  ropetune tune model.gguf --ops rotate,prologue --threads 4 --prefix mine\n"
        "  ropetune tune model.gguf --ops attention --cache-dtype q8_0\n"
        "  ropetune tune --head-dim 80 --rotary-dim 32 --q-heads 32 --kv-heads 32\n",
    .tables = {problem_options, tune_options, model_options},
    .print_more_help = model_print_presets,
    .run = run_tune,
};
