/* Finds the subcommand, parses its options and turns a failure into an exit status. */
#include "base/child.h"
#include "base/text.h"
#include "cli/commands.h"

#include <errno.h>
#include <string.h>

static const command *const commands[] = {
    &tune_command,    &inspect_command, &host_command, &verify_command,
    &compare_command, &header_command,  NULL,
};

static void print_overview(FILE *out) {
    fputs("ropetune finds the fastest correct kernels of RoPE and attention for this CPU,\n"
          "and writes them as one C header.\n"
          "\nusage: ropetune COMMAND [OPTIONS]\n\n",
          out);
    for (const command *const *each = commands; *each; each++)
        fprintf(out, "  %-9s%s\n", (*each)->name, (*each)->summary);
    fputs("\n`ropetune COMMAND --help` gives its options and examples; --version the version.\n",
          out);
}

static void print_help(const command *chosen) {
    printf("usage: ropetune %s %s%s[OPTIONS]\n\n%s\n", chosen->name, chosen->operands,
           *chosen->operands ? " " : "", chosen->summary);
    for (const option_info *const *table = chosen->tables; *table; table++) {
        putchar('\n');
        options_print(stdout, *table);
    }
    if (chosen->print_more_help)
        chosen->print_more_help(stdout);
    printf("\nexamples:\n%s", chosen->examples);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool run_command(const command *chosen, int argc, char **argv, failure *why) {
    for (int i = 0; i < argc; i++)
        if (asks_for_help(argv[i])) {
            print_help(chosen);
            return true;
        }
    AUTO_CLOSE(options_free) options parsed = {0};
    if (!options_parse(&parsed, argc, argv, chosen->tables, why))
        return false;
    const bool takes_one = *chosen->operands, needs_one = takes_one && *chosen->operands != '[';
    const int most = strstr(chosen->operands, "...") ? argc : takes_one;
    if (needs_one && !parsed.operand_count)
        return fail(why, FAILED_INPUT, "%s needs %s; see `ropetune %s --help`", chosen->name,
                    chosen->operands, chosen->name);
    if (parsed.operand_count > most)
        return fail(why, FAILED_INPUT, "unexpected argument %s; see `ropetune %s --help`",
                    parsed.operands[most], chosen->name);
    return chosen->run(&parsed, why);
}

static bool dispatch(int argc, char **argv, failure *why) {
    if (asks_for_help(argv[0]) || strcmp(argv[0], "help") == 0) {
        print_overview(stdout);
        return true;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("ropetune " ROPETUNE_VERSION);
        return true;
    }
    for (const command *const *each = commands; *each; each++)
        if (strcmp(argv[0], (*each)->name) == 0)
            return run_command(*each, argc - 1, argv + 1, why);
    for (const command *const *each = commands; *each; each++)
        if (text_edits(argv[0], (*each)->name) <= 2)
            return fail(why, FAILED_INPUT, "unknown command %s; did you mean %s?", argv[0],
                        (*each)->name);
    return fail(why, FAILED_INPUT, "unknown command %s; `ropetune --help` lists them", argv[0]);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return FAILED_INPUT;
    }
    failure why = {0};
    children_catch_signals();
    if (dispatch(argc - 1, argv + 1, &why) &&
        (fflush(stdout) == 0 ||
         fail(&why, FAILED_RUN, "cannot write to standard output: %s", strerror(errno))))
        return 0;
    fprintf(stderr, "ropetune: %s\n", why.text);
    children_pass_on_signal();
    return (int)why.kind;
}
