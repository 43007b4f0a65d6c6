/* ropetune compare */

#include "candidates/generator.h"
#include "cli/commands.h"
#include "cli/summary.h"
#include "results/comparison.h"

#include <string.h>

static const option_info compare_options[] = {
    {"html", "FILE", "also write a report: one page, which works offline"},
    {"csv", "FILE", "also write every candidate's figures; - prints them instead of the table"},
    {0},
};

static bool write_html(const comparison *among, const char *path, failure *why) {
    AUTO_CLOSE(output_close) output page = {0};
    return output_open(&page, "html", path, why) &&
           generator_write(&(build_context){.folder = page.folder}, "report", report_request(among),
                           page.draft, why) &&
           file_publish(page.draft, page.path, why);
}

static bool write_csv(const comparison *among, const char *path, failure *why) {
    AUTO_CLOSE(output_close) output sheet = {0};
    if (!output_open(&sheet, "csv", path, why))
        return false;
    FILE *file = fopen(sheet.draft, "we");
    if (file)
        csv_write(file, among);
    return file_finish(file, sheet.path, why) && file_publish(sheet.draft, sheet.path, why);
}

bool compare_write_report(const char *result, const char *page, failure *why) {
    AUTO_CLOSE(results_free) result_set set = {0};
    if (!results_read(&set, &result, 1, why))
        return false;
    AUTO_CLOSE(comparison_close) comparison among = comparison_open(&set);
    return write_html(&among, page, why);
}

static bool run_compare(const options *parsed, failure *why) {
    const char *html = option_text(parsed, "html"), *csv = option_text(parsed, "csv");
    const bool prints_csv = csv && strcmp(csv, "-") == 0, writes_csv = csv && !prints_csv;
    if (writes_csv && html && strcmp(csv, html) == 0)
        return fail(why, FAILED_INPUT, "--html and --csv both name %s; give two files", csv);
    AUTO_CLOSE(results_free) result_set set = {0};
    if (!results_read(&set, parsed->operands, parsed->operand_count, why))
        return false;
    AUTO_CLOSE(comparison_close) comparison among = comparison_open(&set);
    if ((html && !write_html(&among, html, why)) || (writes_csv && !write_csv(&among, csv, why)))
        return false;
    if (prints_csv)
        csv_write(stdout, &among);
    else
        table_print(&among);
    return true;
}

const command compare_command = {
    .name = "compare",
    .operands = "RESULT...",
    .summary = "Show results side by side, and what each machine loses with another's winner.",
    .examples = "  ropetune compare results/local                a result.json, or its folder\n"
                "  ropetune compare results/*/llama-3.1-8b --html report.html --csv all.csv\n",
    .tables = {compare_options},
    .run = run_compare,
};
