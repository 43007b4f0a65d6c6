/* Checks, times and records one cell. */
#include "base/clock.h"
#include "base/memory.h"
#include "measure/figures.h"
#include "timer.h"
#include "variant_list.h"

#include <math.h>

/* Untimed calls bring the data back from wherever the variant before left it. That takes several
 * passes, and many more from another core's cache. */
#define WARM_SECONDS 3e-4
#define MAX_WARM_SECONDS 3e-3
#define THREADS_WARM_SECONDS 1e-2
/* A slow variant gets fewer repetitions, so as to take at most this multiple of the usual time. */
#define PATIENCE 15
enum { WARM_CALLS = 6, MIN_REPETITIONS = 3, GRAPH_ELEMENTS = 1 << 21, MAX_GRAPH_CALLS = 128 };

typedef struct {
    listed_variant *of;
    const host *machine;
    double warm_seconds; /* 0: the data does not fit the cache */
    int calls;           /* that one run makes */
    bool is_open;        /* its peer must be closed */
    thread_pool *pool;
    spot_check checked;
    samples timed;
} timing;

static void step(void *context) {
    const timing *self = context;
    variant *what = &self->of->what;
    if (!what->stands_still)
        what->load->what.type->advance(what->load);
    if (self->pool || what->finish)
        variant_run(what, self->pool);
    else
        what->run(what, 0, 1);
}

/* Threads spin, so they live for one repetition. */
static void begin(void *context) {
    timing *self = context;
    if (self->of->threads > 1)
        self->pool = thread_pool_open((placement){self->machine, 0, self->of->threads});
    const double start = clock_now();
    for (int calls = 0; self->warm_seconds > 0; calls += self->calls) {
        const double elapsed = clock_now() - start;
        if (elapsed >= self->warm_seconds && (calls >= WARM_CALLS || elapsed >= MAX_WARM_SECONDS))
            break;
        step(self);
    }
}

static void end(void *context) {
    timing *self = context;
    if (self->pool)
        thread_pool_close(self->pool);
    self->pool = NULL;
}

static bool open_peer(timing *self, int calls, const header_api *header) {
    const peer *engine = self->of->engine;
    if (self->is_open)
        engine->close(&self->of->what);
    self->calls = calls;
    const peer_request how = {engine, calls, self->of->threads, header};
    self->is_open = engine->open(&self->of->what, &how, &self->of->fault);
    return self->is_open;
}

/* A floor may depend on how many threads there are. */
static void prepare_floor_on_threads(const timing *self, const header_api *header) {
    variant *floor = &self->of->what;
    const baseline *which = floor->load->what.type->baselines;
    if (!which->prepare)
        return;
    floor->load->pool = thread_pool_open((placement){self->machine, 0, self->of->threads});
    which->prepare(floor, (subject){.header = header});
    thread_pool_close(floor->load->pool);
    floor->load->pool = NULL;
}

/* A peer is checked on a graph of one call, and timed on the same or on a graph of many. */
static bool qualify(timing *self, const header_api *header) {
    listed_variant *one = self->of;
    if (one->threads > host_core_count(self->machine, 0))
        fail(&one->fault, FAILED_RUN, "needs %d cores", one->threads);
    if (*one->fault.text || (one->engine && !open_peer(self, 1, header)))
        return true;
    if (one->threads > 1 && !one->is_ours && !one->engine)
        prepare_floor_on_threads(self, header);
    self->checked = spot_check_variant(&one->what, one->threads);
    if (!self->checked.passed)
        return fail(&one->fault, FAILED_RUN, "wrong output");
    const double elements = scenario_footprint(&one->what.load->what).elements;
    const int enough = (int)fmax(1, fmin(MAX_GRAPH_CALLS, GRAPH_ELEMENTS / elements));
    if (one->engine && one->engine->timed_run)
        one->what.run = one->engine->timed_run;
    else if (one->engine)
        open_peer(self, one->engine->calls ? one->engine->calls : enough, header);
    return true;
}

static void time_all(timing *all, int count, const bench_setup *with) {
    timed_function functions[MAX_VARIANTS] = {0};
    int entered = 0;
    for (timing *each = all; each < all + count; each++) {
        if (*each->of->fault.text)
            continue;
        const double affordable = PATIENCE * with->repetitions * with->seconds /
                                  fmax(with->seconds, each->checked.seconds * each->calls);
        each->timed.count = (int)fmin(with->repetitions, fmax(MIN_REPETITIONS, affordable));
        functions[entered++] =
            (timed_function){each, begin, step, end, each->timed.count, each->timed.ns};
    }
    timer_run(functions, entered, with->seconds);
    for (timing *each = all; each < all + count; each++)
        for (int i = 0; i < each->timed.count; i++)
            each->timed.ns[i] /= (float)each->calls;
}

static json *variant_record(const timing *self, const timing *ours) {
    const listed_variant *one = self->of;
    const bool has_errors = self->checked.seconds > 0 && one->what.expect >= EXPECT_EXACT &&
                            one->what.load->what.type->seek;
    json *record = json_new_map();
    json_set(record, "role", json_new_text(one->role));
    json_set(record, "title", json_new_text(one->title));
    json_set(record, "source", json_new_text(one->source));
    json_set(record, "is_floor", json_new_bool(one->is_floor));
    json_set(record, "is_peer", json_new_bool(one->engine != NULL));
    json_set(record, "fault", json_new_text(*one->fault.text ? one->fault.text : NULL));
    json_set(record, "errors",
             has_errors ? figures_record(self->checked.errors, CHECKED_STARTS) : NULL);
    if (!self->timed.count)
        return record;
    json_set(record, "calls_per_run", json_new_int(self->calls));
    json_set(record, "ns", estimate_record(stats_median(&self->timed)));
    json_set(record, "over_ours", estimate_record(stats_ratio(&self->timed, &ours->timed)));
    json_set(record, "samples", samples_record(&self->timed));
    return record;
}

/* A peer or a floor is compared with our header on as many threads, and ours with it on one. */
static const timing *compared_with(const timing *self, const timing *all, int count) {
    for (int i = 0; !self->of->is_ours && i < count; i++)
        if (all[i].of->is_ours && all[i].of->threads == self->of->threads)
            return &all[i];
    return all;
}

static json *cell_record(const cell *of, const timing *all, int count) {
    json *record = json_new_map();
    json_set(record, "name", json_new_text(of->name));
    json_set(record, "problem", json_share(of->problems.each->record));
    json_set(record, "in_cache", json_new_bool(all->warm_seconds > 0));
    json_set(record, "kernel", json_new_text(all->of->what.kernel));
    json *list = json_set(record, "variants", json_new_list());
    for (int i = 0; i < count; i++)
        json_append(list, variant_record(&all[i], compared_with(&all[i], all, count)));
    return record;
}

static bool fits_cache(const scenario *what, const host *machine) {
    size_t bytes = 0;
    for (int level = 3; level > 0 && !bytes; level--)
        bytes = host_cache_bytes(machine, 0, level);
    return scenario_footprint(what).working_set <= (double)bytes;
}

json *run_cell(const cell *of, const bench_setup *with, failure *why) {
    scenario what = problem_scenario(of->problems.each, of->size);
    what.job = of->fields[CELL_JOB];
    what.memory = of->fields[CELL_MEMORY];
    what.setting = of->fields[CELL_SECOND_OPTION];
    workload *load = workload_open(&what, NULL);
    AUTO_FREE variant_list *list = memory_zeroed(1, sizeof *list);
    variant_list_fill(list, of, load, &with->headers, &with->against);

    const double warm_seconds = cell_is(of, "threads") ? THREADS_WARM_SECONDS : WARM_SECONDS;
    AUTO_FREE timing *all = memory_zeroed(list->count, sizeof *all);
    bool good = true;
    for (int i = 0; good && i < list->count; i++) {
        all[i] = (timing){&list->each[i], with->machine,
                          fits_cache(&what, with->machine) ? warm_seconds : 0, .calls = 1};
        if (!qualify(&all[i], list->header) && list->each[i].is_ours)
            good = fail(why, FAILED_RUN, "%s: wrong output in %s; `ropetune verify` says more",
                        list->each[i].source, of->name);
    }
    if (good && with->repetitions)
        time_all(all, list->count, with);
    if (good && !workload_is_valid(load))
        good = fail(why, FAILED_RUN, "%s: repeated calls left the data infinite or subnormal",
                    of->name);
    json *record = good ? cell_record(of, all, list->count) : NULL;
    for (int i = 0; i < list->count; i++)
        if (all[i].is_open)
            list->each[i].engine->close(&list->each[i].what);
    workload_close(load);
    return record;
}
