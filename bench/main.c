/* ropetune-bench: times tuned headers beside floors and peers. docs/benchmark.md has the method. */
#include "base/clock.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/common.h"
#include "heat.h"
#include "measure/stats.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RECORD_FORMAT = 1, RECORD_LINE_DEPTH = 4 };

static const option_info bench_options[] = {
    {"full", NULL, "every cell, not only the quick subset"},
    {"filter", "REGEX", "the cells of the full set whose names match"},
    {"tokens", "LIST", "these sizes of call, in place of each cell's own"},
    {"list", NULL, "print the selected cells' names and stop"},
    {"against", "LIST",
     "only these: floor, convert, turn, plain, warm, passes, ggml, onnxruntime, openvino"},
    {"header", "LIST", "tune nothing and use these; those of one shape are timed side by side"},
    {"repetitions", "N", "of each contender (default: 15; 0 only checks the outputs)"},
    {"min-time", "SECONDS", "of one repetition (default: 0.001)"},
    {"budget", "SECONDS", "of tuning for each operation, type and layout (default: 8)"},
    {"cc", "CC", "tunes and builds the headers (default: $CC or cc)"},
    {"out", "DIR", "for headers, bench.json, .md and .svg (default: results/local/bench)"},
    OPTION_CACHE,
    {"help", NULL, "print this"},
    {0},
};

typedef struct {
    const options *parsed;
    const char *out;
    cell *cells;
    int count;
    heat_rules rules;
    double budget;
    json *record;
} session;

static bool read_options(session *run, failure *why) {
    const options *parsed = run->parsed;
    int64_t repetitions = 15;
    run->rules = (heat_rules){.roles = ~0U, .seconds = 1e-3};
    run->budget = 8;
    if (parsed->operand_count)
        return fail(why, FAILED_INPUT, "unexpected argument %s; see --help", parsed->operands[0]);
    const bool read =
        option_choices(parsed, "against", role_names, ROLES, &run->rules.roles, why) &&
        option_int(parsed, "repetitions", 0, MAX_ROUNDS, &repetitions, why) &&
        option_number(parsed, "min-time", 1e-5, 10, &run->rules.seconds, why) &&
        option_number(parsed, "budget", 0.1, 3600, &run->budget, why) &&
        (run->cells = cells_select(parsed, &run->count, why));
    run->rules.repetitions = (int)repetitions;
    return read;
}

/* Ready-made headers may leave some shapes without one. */
static bool drop_unserved(session *run, const header_shelf *shelf, failure *why) {
    const tuned_header *found[MAX_HEADERS];
    int kept = 0;
    for (const cell *one = run->cells; one < run->cells + run->count; one++)
        if (shelf_fitting(shelf, one->shape, found) &&
            (one->kind != JOB_UNTUNED || shelf_fitting(shelf, 0, found)))
            run->cells[kept++] = *one;
    if (!kept)
        return fail(why, FAILED_INPUT, "--header: none was tuned for a selected cell's widths");
    if (kept < run->count)
        progress_note("leaving out %d cells that no header was tuned for", run->count - kept);
    run->count = kept;
    return true;
}

static bool stock(session *run, header_shelf *shelf, failure *why) {
    const char *given = option_text(run->parsed, "header");
    const tuning how = {run->out, option_text(run->parsed, "cache"), run->budget,
                        json_get(run->record, "host")};
    return (given ? shelf_take(shelf, given, why)
                  : shelf_tune(shelf, run->cells, run->count, how, why)) &&
           drop_unserved(run, shelf, why);
}

static void record_setting(const session *run, const header_shelf *shelf, bool pinned) {
    char date[16];
    strftime(date, sizeof date, "%F", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    json_set(run->record, "date", json_new_text(date));
    json_set(run->record, "pinned", json_new_bool(pinned));
    json_set(run->record, "repetitions", json_new_int(run->rules.repetitions));
    json_set(run->record, "compiler", json_new_text(shelf->cc->version));
    json_set(run->record, "rivals", json_share(run->rules.field->record));
    json *results = json_set(run->record, "tuning", json_new_map());
    for (const tuned_header *each = shelf->headers; each < shelf->headers + shelf->count; each++)
        json_set(results, each->path, json_share(each->result));
}

static bool run_cells(session *run, failure *why) {
    json *cells = json_set(run->record, "cells", json_new_list());
    const double started = clock_now();
    progress_phase(run->count, "checking and timing %d cells", run->count);
    for (int i = 0; i < run->count; i++) {
        json *record = heat_run(&run->cells[i], &run->rules, why);
        if (!record)
            return false;
        json_append(cells, record);
        progress_step();
    }
    json_set(run->record, "seconds", json_new_rounded(clock_now() - started, 3));
    return true;
}

static bool measure(session *run, const host *machine, failure *why) {
    workshop shop = {0};
    compiler cc;
    header_shelf shelf = {0};
    rivals field = {0};
    run->rules.machine = machine, run->rules.shelf = &shelf, run->rules.field = &field;
    json_set(run->record, "format", json_new_int(RECORD_FORMAT));
    json_set(run->record, "host", host_record(machine, 0));
    bool done = workshop_open(&shop, option_text(run->parsed, "cache"), 1, why) &&
                compiler_identify(&cc, common_compiler(run->parsed), why) &&
                shelf_open(&shelf, &shop, &cc, why) && stock(run, &shelf, why) &&
                rivals_open(&field, &shop, why);
    if (done) {
        record_setting(run, &shelf, host_pin(machine, 0, 0));
        done = run_cells(run, why);
    }
    progress_clear();
    rivals_close(&field);
    shelf_close(&shelf);
    workshop_close(&shop);
    return done;
}

/* Writes bench.json, and hands the process over to the report. Returns only on failure. */
static bool report(const session *run, failure *why) {
    char *path = text_format("%s/bench.json", run->out);
    char *text = json_pretty(run->record, RECORD_LINE_DEPTH);
    if (file_write(path, text, why)) {
        setenv("PYTHONPATH", BENCH_SOURCES "/..", 1);
        execl(BENCH_PYTHON, BENCH_PYTHON, "-m", "bench.report", "--", path, (char *)NULL);
        fail(why, FAILED_RUN, "cannot run " BENCH_PYTHON ": %s", strerror(errno));
    }
    free(path), free(text);
    return false;
}

static bool bench(const options *parsed, failure *why) {
    const char *out = option_text(parsed, "out");
    session run = {.parsed = parsed, .out = out ? out : "results/local/bench"};
    if (option_text(parsed, "help")) {
        puts("usage: make bench [ARGS='OPTIONS']\n");
        options_print(stdout, bench_options);
        return true;
    }
    bool done = read_options(&run, why);
    if (done && option_text(parsed, "list")) {
        for (int i = 0; i < run.count; i++)
            puts(run.cells[i].name);
    } else if (done) {
        host *machine = folder_make(run.out, why) ? host_open(why) : NULL;
        run.record = json_new_map();
        done = machine && measure(&run, machine, why) && report(&run, why);
        json_free(run.record);
        if (machine)
            host_close(machine);
    }
    free(run.cells);
    return done;
}

int main(int argc, char **argv) {
    failure why = {0};
    options parsed;
    const bool done = options_parse(&parsed, argc - 1, argv + 1,
                                    (const option_info *const[]){bench_options, NULL}, &why) &&
                      bench(&parsed, &why);
    options_free(&parsed);
    if (!done)
        fprintf(stderr, "bench: %s\n", why.text);
    return done ? 0 : (int)why.kind;
}
