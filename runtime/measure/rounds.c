#include "measure/rounds.h"

#include "base/clock.h"
#include "base/random.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define SAMPLE_SECONDS 3e-4 /* long beside the clock's cost, short beside a time slice */
enum { MIN_ROUNDS = 3, RETRIES = 2 };

_Noreturn static void refused(void) {
    fputs("error: a timed call was refused\n", stderr);
    _exit(1);
}

static void run_share(void *context, int ith, int nth) {
    const entrant *self = context;
    const bench *on = self->on;
    if (self->kind == ENTRANT_FLOOR)
        baselines_run_floor(&on->against, &on->load, ith, nth);
    else if (self->kind == ENTRANT_PLAIN)
        baselines_run_plain(&on->against, &on->load, ith, nth);
    else if (self->apply(self->plan, &on->load.args, ith, nth) != ROPE_OK)
        refused();
}

static double run_calls(entrant *self, int calls) {
    const double start = clock_now();
    for (int i = 0; i < calls; i++) {
        if (self->kind != ENTRANT_FLOOR)
            workload_advance(&self->on->load);
        if (self->alone)
            run_share(self, 0, 1);
        else
            crew_run(self->on->team, run_share, self);
    }
    return clock_now() - start;
}

static void announce(const entrant *self) {
    const workload *load = &self->on->load;
    self->on->seen->current = self->id;
    child_promise(5 + 1e-7 * scenario_traffic(&load->what, (int)load->args.tokens));
}

void entrant_run(void *context) {
    entrant *self = context;
    announce(self);
    run_calls(self, self->repeats);
}

entrant entrant_prepare(bench *on, entrant_kind kind, int id, subject who, rope_plan *plan) {
    entrant made = {.kind = kind, .id = id, .on = on, .plan = plan};
    announce(&made);
    if (kind == ENTRANT_SUBJECT) {
        made.apply = subject_apply(who);
        if (!workload_plan(&on->load, who, plan))
            refused();
    }
    double each = run_calls(&made, 1);
    for (int calls = 1; calls * each < SAMPLE_SECONDS; calls *= 8)
        each = fmin(each, run_calls(&made, calls) / calls);
    made.repeats = (int)ceil(SAMPLE_SECONDS / fmax(each, 1e-9));
    return made;
}

static long context_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static float take_sample(entrant *self) {
    conditions *seen = self->on->seen;
    announce(self);
    for (int attempt = 0;; attempt++) {
        const long switches = context_switches();
        const int cpu = sched_getcpu();
        run_calls(self, (self->repeats + 6) / 8); /* warms its code; a long call needs none */
        const double seconds = run_calls(self, self->repeats);
        const bool disturbed = switches != context_switches() || cpu != sched_getcpu();
        if (!disturbed || attempt == RETRIES || seconds > 30 * SAMPLE_SECONDS) {
            seen->kept++;
            return (float)(1e9 * seconds / self->repeats);
        }
        seen->dropped++;
    }
}

void rounds_run(bench *on, entrant **field, int count, int rounds, double deadline) {
    for (int round = 0; round < rounds && (round < MIN_ROUNDS || clock_now() < deadline); round++) {
        for (int i = count - 1; i > 0; i--) {
            const int other = random_below(&on->random, i + 1);
            entrant *moved = field[i];
            field[i] = field[other];
            field[other] = moved;
        }
        for (int i = 0; i < count; i++) {
            field[i]->timed.ns[round] = take_sample(field[i]);
            field[i]->timed.count = round + 1;
        }
    }
}
