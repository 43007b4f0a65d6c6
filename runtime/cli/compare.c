/* ropetune compare */
#include "cli/compare.h"

#include "candidates/generator.h"
#include "cli/commands.h"
#include "cli/comparison_table.h"
#include "cli/named_output.h"
#include "results/csv.h"
#include "results/report.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

static const option_info compare_options[] = {
    {"html", "FILE", "also write a report: one page, which works offline"},
    {"csv", "FILE", "also write every candidate's figures; - prints them instead of the table"},
    {0},
};

static bool write_html(const comparison *among, const char *path, failure *why) {
    output page;
    const bool done = output_open(&page, "html", path, why) &&
                      generator_write(&(build_context){.folder = page.folder}, "report",
                                      report_request(among), page.draft, why) &&
                      output_publish(&page, why);
    output_close(&page);
    return done;
}

static bool write_rows(const comparison *among, const output *sheet, failure *why) {
    FILE *file = fopen(sheet->draft, "we");
    if (file)
        csv_write(file, among);
    const bool written = file && !ferror(file);
    return (file && fclose(file) == 0 && written) ||
           fail(why, FAILED_RUN, "%s: cannot write it: %s", sheet->path, strerror(errno));
}

static bool write_csv(const comparison *among, const char *path, failure *why) {
    output sheet;
    const bool done = output_open(&sheet, "csv", path, why) && write_rows(among, &sheet, why) &&
                      output_publish(&sheet, why);
    output_close(&sheet);
    return done;
}

typedef struct {
    const char *html, *csv; /* files; may be NULL */
    enum { PRINT_NOTHING, PRINT_TABLE, PRINT_CSV } print;
} outputs;

static bool compare(const char *const *paths, int count, outputs wanted, failure *why) {
    result_set set;
    bool done = results_read(&set, paths, count, why);
    if (done) {
        comparison among;
        comparison_open(&among, &set);
        done = (!wanted.html || write_html(&among, wanted.html, why)) &&
               (!wanted.csv || write_csv(&among, wanted.csv, why));
        if (done && wanted.print == PRINT_TABLE)
            table_print(&among);
        if (done && wanted.print == PRINT_CSV)
            csv_write(stdout, &among);
        comparison_close(&among);
    }
    results_free(&set);
    return done;
}

bool compare_write_report(const char *result, const char *page, failure *why) {
    return compare(&result, 1, (outputs){.html = page}, why);
}

static bool run_compare(const options *parsed, failure *why) {
    outputs wanted = {option_text(parsed, "html"), option_text(parsed, "csv"), PRINT_TABLE};
    if (wanted.csv && strcmp(wanted.csv, "-") == 0)
        wanted.csv = NULL, wanted.print = PRINT_CSV;
    if (wanted.csv && wanted.html && strcmp(wanted.csv, wanted.html) == 0)
        return fail(why, FAILED_INPUT, "--html and --csv both name %s; give two files", wanted.csv);
    return compare(parsed->operands, parsed->operand_count, wanted, why);
}

const command compare_command = {
    .name = "compare",
    .operands = "RESULT...",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .summary = "Show results side by side, and what each machine loses with another's winner.",
    .examples = "  ropetune compare results/local                a result.json, or its folder\n"
                "  ropetune compare results/*/llama-3.1-8b --html report.html --csv all.csv\n",
    .tables = {compare_options},
    .run = run_compare,
};
