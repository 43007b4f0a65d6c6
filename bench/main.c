/* ropetune-bench: times tuned headers beside floors and peers. docs/benchmark.md has the method. */
#include "base/clock.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "tune/record.h"
#include "variant_list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECORD_FORMAT = 2, RECORD_LINE_DEPTH = 4 };

static const option_info bench_options[] = {
    {"full", NULL, "every cell, not only the quick subset"},
    {"filter", "REGEX", "the cells of the full set whose names match"},
    {"tokens", "LIST", "these sizes of call, in place of each cell's own"},
    {"list", NULL, "print the selected cells' names and stop"},
    {"against", "LIST", "only these baselines and peers, such as floor,plain,ggml"},
    {"header", "LIST", "tune nothing and use these; those of one shape are timed side by side"},
    {"repetitions", "N", "of each variant (default: 15; 0 only checks the outputs)"},
    {"min-time", "SECONDS", "of one repetition (default: 0.001)"},
    {"budget", "SECONDS", "of tuning for each problem (default: 8)"},
    {"cc", "CC", "tunes and builds the headers (default: $CC or cc)"},
    {"out", "DIR", "for headers, bench.json, .md and .svg (default: results/local/bench)"},
    OPTION_CACHE,
    {"help", NULL, "print this"},
    {0},
};

typedef struct {
    const options *parsed;
    const char *out;
    cell_list cells;
    bench_setup with;
    double budget;
    json *record;
} bench_run;

static bool read_options(bench_run *self, failure *why) {
    const options *parsed = self->parsed;
    int64_t repetitions = 15;
    self->with.seconds = 1e-3;
    self->budget = 8;
    if (parsed->operand_count)
        return fail(why, FAILED_INPUT, "unexpected argument %s; see --help", parsed->operands[0]);
    const bool read = baseline_set_choose(&self->with.against, parsed, why) &&
                      option_int(parsed, "repetitions", 0, MAX_ROUNDS, &repetitions, why) &&
                      option_number(parsed, "min-time", 1e-5, 10, &self->with.seconds, why) &&
                      option_number(parsed, "budget", 0.1, 3600, &self->budget, why) &&
                      cells_select(&self->cells, parsed, why);
    self->with.repetitions = (int)repetitions;
    return read;
}

/* Ready-made headers may leave some shapes without one. */
static bool drop_unserved(cell_list *cells, const header_set *headers, failure *why) {
    const tuned_header *found[MAX_HEADERS];
    const int offered = cells->count;
    cells->count = 0;
    for (cell *one = cells->each; one < cells->each + offered; one++)
        if (headers_for(headers, one, found) &&
            (!cell_is(one, "untuned") || untuned_header_for(headers, one)))
            cells->each[cells->count++] = *one;
        else
            cell_free(one);
    if (cells->count && cells->count < offered)
        progress_note("leaving out %d cells that no header was tuned for", offered - cells->count);
    return cells->count ||
           fail(why, FAILED_INPUT, "--header: none was tuned for a selected cell's widths");
}

static bool find_headers(bench_run *self, failure *why) {
    const char *given = option_text(self->parsed, "header");
    header_set *headers = &self->with.headers;
    const tuning how = {self->out, option_text(self->parsed, "cache"), self->budget,
                        json_get(self->record, "host")};
    return (given ? header_set_load(headers, given, why)
                  : header_set_tune(headers, &self->cells, how, why)) &&
           drop_unserved(&self->cells, headers, why);
}

static void record_setting(const bench_run *self, bool pinned) {
    const header_set *headers = &self->with.headers;
    json_set(self->record, "date", record_today());
    json_set(self->record, "pinned", json_new_bool(pinned));
    json_set(self->record, "repetitions", json_new_int(self->with.repetitions));
    json_set(self->record, "compiler", json_new_text(headers->cc->version));
    json_set(self->record, "baselines", json_share(self->with.against.record));
    json *results = json_set(self->record, "tuning", json_new_map());
    for (const tuned_header *each = headers->each; each < headers->each + headers->count; each++)
        json_set(results, each->path, json_share(each->result));
}

static bool run_cells(bench_run *self, failure *why) {
    json *cells = json_set(self->record, "cells", json_new_list());
    const double started = clock_now();
    progress_phase(self->cells.count, "checking and timing %d cells", self->cells.count);
    for (int i = 0; i < self->cells.count; i++) {
        if (!json_append(cells, run_cell(&self->cells.each[i], &self->with, why)))
            return false;
        progress_step();
    }
    json_set(self->record, "seconds", json_new_rounded(clock_now() - started, 3));
    return true;
}

static bool measure(bench_run *self, const host *machine, failure *why) {
    AUTO_CLOSE(build_context_close) build_context builder = {0};
    compiler cc;
    self->with.machine = machine;
    self->with.headers = (header_set){.builder = &builder, .cc = &cc};
    json_set(self->record, "format", json_new_int(RECORD_FORMAT));
    json_set(self->record, "host", host_record(machine, 0));
    bool done = build_context_open(&builder, option_text(self->parsed, "cache"), 1, why) &&
                compiler_identify(&cc, common_compiler(self->parsed), why) &&
                find_headers(self, why) && baseline_set_open(&self->with.against, &builder, why);
    if (done) {
        record_setting(self, host_pin(machine, 0, 0));
        done = run_cells(self, why);
    }
    progress_clear();
    header_set_close(&self->with.headers);
    return done;
}

/* Writes bench.json, and hands the process over to the report. Returns only on failure. */
static bool report(const bench_run *self, failure *why) {
    AUTO_FREE char *path = text_format("%s/bench.json", self->out);
    AUTO_FREE char *text = json_pretty(self->record, RECORD_LINE_DEPTH);
    if (!file_write(path, text, why))
        return false;
    setenv("PYTHONPATH", BENCH_SOURCES "/..", 1);
    execl(BENCH_PYTHON, BENCH_PYTHON, "-m", "bench.report", "--", path, (char *)NULL);
    return fail(why, FAILED_RUN, "cannot run " BENCH_PYTHON ": %s", strerror(errno));
}

static bool bench(const options *parsed, failure *why) {
    const char *out = option_text(parsed, "out");
    bench_run self = {.parsed = parsed, .out = out ? out : "results/local/bench"};
    if (option_text(parsed, "help")) {
        puts("usage: make bench [ARGS='OPTIONS']\n");
        options_print(stdout, bench_options);
        return true;
    }
    bool done = read_options(&self, why);
    if (done && option_text(parsed, "list")) {
        for (int i = 0; i < self.cells.count; i++)
            puts(self.cells.each[i].name);
    } else if (done) {
        AUTO_HOST host *machine = folder_make(self.out, why) ? host_open(why) : NULL;
        self.record = json_new_map();
        done = machine && measure(&self, machine, why) && report(&self, why);
        json_free(self.record);
    }
    cells_free(&self.cells);
    baseline_set_close(&self.with.against);
    return done;
}

/* A peer's OpenMP threads would spin on our one core. The peers load several OpenMP runtimes, which
 * only this variable reaches, and which read it before main. */
static void restart_without_openmp_threads(char **argv) {
    const char *threads = getenv("OMP_NUM_THREADS");
    if (threads && strcmp(threads, "1") == 0)
        return;
    setenv("OMP_NUM_THREADS", "1", 1);
    execv("/proc/self/exe", argv);
    perror("ropetune-bench: cannot restart with OMP_NUM_THREADS=1");
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    restart_without_openmp_threads(argv);
    failure why = {0};
    AUTO_CLOSE(options_free) options parsed = {0};
    const option_info *const tables[] = {bench_options, NULL};
    if (options_parse(&parsed, argc - 1, argv + 1, tables, &why) && bench(&parsed, &why))
        return 0;
    fprintf(stderr, "bench: %s\n", why.text);
    return (int)why.kind;
}
