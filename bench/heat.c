#include "heat.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"
#include "check.h"
#include "measure/crew.h"
#include "measure/stats.h"
#include "timer.h"

#include <math.h>
#include <stdlib.h>

/* Untimed calls bring the data back from wherever the contender before left it. That takes several
 * passes, and many more from another core's cache. */
#define WARM_SECONDS 3e-4
#define MAX_WARM_SECONDS 3e-3
#define THREADS_WARM_SECONDS 1e-2
/* A slow contender gets fewer repetitions, so as to take at most this multiple of the usual time.
 */
#define PATIENCE 15
enum { WARM_CALLS = 6, MIN_REPETITIONS = 3, DIGITS = 4 };

typedef struct {
    contender *who;
    const host *machine;
    bool fits_cache;
    crew *team;
    verdict found;
    failure fault; /* why it is not timed */
    samples timed;
} lane;

static void step(void *context) {
    const lane *self = context;
    contender *who = self->who;
    if (!who->stands_still)
        workload_advance(&who->on->load);
    if (self->team)
        crew_run(self->team, who->run, who);
    else
        who->run(who, 0, 1);
}

static void warm_up(lane *self) {
    const double start = clock_now();
    const double least =
        self->who->on->of->kind == JOB_THREADS ? THREADS_WARM_SECONDS : WARM_SECONDS;
    double elapsed = 0;
    for (int calls = 0; elapsed < least || (calls < WARM_CALLS && elapsed < MAX_WARM_SECONDS);
         calls += self->who->calls) {
        step(self);
        elapsed = clock_now() - start;
    }
}

/* Threads spin, so they live for one repetition. */
static void begin(void *context) {
    lane *self = context;
    if (self->who->threads > 1)
        self->team = crew_open((placement){self->machine, 0, self->who->threads});
    if (self->fits_cache)
        warm_up(self);
}

static void end(void *context) {
    lane *self = context;
    if (self->team)
        crew_close(self->team);
    self->team = NULL;
}

/* A peer is checked on a graph of one call, and timed on a graph of many. */
static bool qualify(lane *self, const peer *engine) {
    contender *who = self->who;
    if (who->threads > host_core_count(self->machine, 0))
        return fail(&self->fault, FAILED_RUN, "needs %d cores", who->threads);
    who->calls = 1;
    if (engine && !engine->open(who, &self->fault))
        return false;
    self->found = check_contender(who);
    if (!self->found.passed)
        return fail(&self->fault, FAILED_RUN, "wrong output");
    if (!engine)
        return true;
    who->close(who);
    who->calls = engine->calls ? engine->calls : stage_calls_per_graph(who->on);
    return engine->open(who, &self->fault);
}

static void time_lanes(lane *lanes, int count, const heat_rules *rules) {
    timed_function functions[MAX_CONTENDERS];
    int entered = 0;
    for (lane *each = lanes; each < lanes + count; each++) {
        if (*each->fault.text)
            continue;
        const double affordable = PATIENCE * rules->repetitions * rules->seconds /
                                  fmax(rules->seconds, each->found.seconds * each->who->calls);
        each->timed.count = (int)fmin(rules->repetitions, fmax(MIN_REPETITIONS, affordable));
        functions[entered++] =
            (timed_function){each, begin, step, end, each->timed.count, each->timed.ns};
    }
    timer_run(functions, entered, rules->seconds);
    for (lane *each = lanes; each < lanes + count; each++)
        for (int i = 0; i < each->timed.count; i++)
            each->timed.ns[i] /= (float)each->who->calls;
}

static double bytes_touched(const stage *on) {
    return scenario_footprint(&on->load.what, on->of->tokens).bytes;
}

static json *new_figures(const double *values, int count, int digits) {
    json *list = json_new_list();
    for (int i = 0; i < count; i++)
        json_append(list, json_new_rounded(values[i], digits));
    return list;
}

static json *new_estimate(estimate of) {
    return new_figures((double[]){of.median, of.low, of.high}, 3, DIGITS);
}

static json *lane_record(const lane *self, const lane *ours) {
    const contender *who = self->who;
    json *record = json_new_map();
    json_set(record, "role", json_new_text(who->role));
    json_set(record, "variant", json_new_text(who->variant));
    json_set(record, "fault", json_new_text(*self->fault.text ? self->fault.text : NULL));
    json_set(record, "errors",
             self->found.seconds > 0 && who->expect >= EXPECT_EXACT
                 ? new_figures(self->found.errors, CHECKED_STARTS, 2)
                 : NULL);
    if (!self->timed.count)
        return record;
    json_set(record, "calls_per_run", json_new_int(who->calls));
    json_set(record, "ns", new_estimate(stats_median(&self->timed)));
    json_set(record, "over_ours", new_estimate(stats_ratio(&self->timed, &ours->timed)));
    json *list = json_set(record, "samples", json_new_list());
    for (int i = 0; i < self->timed.count; i++)
        json_append(list, json_new_rounded(self->timed.ns[i], DIGITS));
    return record;
}

static json *cell_record(const stage *on, const lineup *all, const lane *lanes) {
    const cell *of = on->of;
    json *record = json_new_map();
    json_set(record, "name", json_new_text(of->name));
    json_set(record, "job", json_new_text(job_names[of->kind]));
    json_set(record, "shape", json_new_text(shapes[of->shape].name));
    json_set(record, "dtype", json_new_text(dtype_names[of->dtype]));
    json_set(record, "layout", json_new_text(layout_names[of->layout]));
    json_set(record, "tokens", json_new_int(of->tokens));
    json_set(record, "memory", json_new_text(memory_names[of->memory]));
    json_set(record, "q_heads", json_new_int(on->load.shapes[0].heads));
    json_set(record, "kv_heads", json_new_int(on->load.shapes[1].heads));
    json_set(record, "bytes", json_new_int((int64_t)bytes_touched(on)));
    json_set(record, "in_cache", json_new_bool(lanes->fits_cache));
    json_set(record, "kernel", json_new_text(all->kernel));
    json *list = json_set(record, "contenders", json_new_list());
    for (int i = 0; i < all->count; i++)
        json_append(list, lane_record(&lanes[i], lanes));
    return record;
}

static size_t last_cache_bytes(const host *machine) {
    size_t bytes = 0;
    for (int level = 3; level > 0 && !bytes; level--)
        bytes = host_cache_bytes(machine, 0, level);
    return bytes;
}

static bool run_lanes(lane *lanes, stage *on, lineup *all, const heat_rules *rules, failure *why) {
    for (int i = 0; i < all->count; i++) {
        contender *who = &all->members[i];
        lanes[i].who = who;
        lanes[i].machine = rules->machine;
        lanes[i].fits_cache = bytes_touched(on) <= (double)last_cache_bytes(rules->machine);
        if (!qualify(&lanes[i], all->engines[i]) && text_among(who->role, "ours other untuned"))
            return fail(why, FAILED_RUN, "%s: wrong output in %s; `ropetune verify` says more",
                        who->variant, on->of->name);
    }
    if (rules->repetitions)
        time_lanes(lanes, all->count, rules);
    return workload_is_sound(&on->load) ||
           fail(why, FAILED_RUN, "%s: repeated calls left the data infinite or subnormal",
                on->of->name);
}

json *heat_run(const cell *of, const heat_rules *rules, failure *why) {
    const tuned_header *headers[MAX_HEADERS];
    shelf_fitting(rules->shelf, of->shape, headers);
    stage on;
    stage_open(&on, of, &rules->shelf->models[of->shape]->ropes[0], headers[0]->api);
    lineup all;
    lineup_open(&all, &on, rules->shelf, rules->field, rules->roles);
    lane *lanes = memory_zeroed(all.count, sizeof *lanes);
    json *record = run_lanes(lanes, &on, &all, rules, why) ? cell_record(&on, &all, lanes) : NULL;
    free(lanes);
    lineup_close(&all);
    stage_close(&on);
    return record;
}
