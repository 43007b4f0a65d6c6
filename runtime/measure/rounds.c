#include "measure/rounds.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/random.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>

#define SAMPLE_SECONDS 3e-4 /* long beside the clock's cost, short beside a time slice */
enum { MIN_ROUNDS = 3, RETRIES = 2 };

static double run_calls(timed_variant *self, int calls) {
    workload *load = self->what.load;
    void (*advance)(workload *load) = self->what.stands_still ? NULL : load->what.type->advance;
    const double start = clock_now();
    for (int i = 0; i < calls; i++) {
        if (advance)
            advance(load);
        variant_run(&self->what, self->pool);
    }
    return clock_now() - start;
}

/* Says who is running, and gives it time enough for a machine that moves 10 MB, or computes 10
 * million elements, a second. */
static void announce(const timed_variant *self) {
    self->state->current = self->id;
    const footprint call = scenario_footprint(&self->what.load->what);
    child_watchdog(5 + 1e-7 * fmax(call.traffic, call.elements));
}

void rounds_repeat(void *context) {
    timed_variant *self = context;
    announce(self);
    run_calls(self, self->repeats);
}

timed_variant rounds_enter(variant what, int id, timing_state *state) {
    timed_variant made = {.what = what, .id = id, .pool = what.load->pool, .state = state};
    announce(&made);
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

static float take_sample(timed_variant *self) {
    announce(self);
    for (int attempt = 0;; attempt++) {
        const long switches = context_switches();
        const int cpu = sched_getcpu();
        run_calls(self, (self->repeats + 6) / 8); /* warms its code; a long call needs none */
        const double seconds = run_calls(self, self->repeats);
        const bool disturbed = switches != context_switches() || cpu != sched_getcpu();
        if (!disturbed || attempt == RETRIES || seconds > 30 * SAMPLE_SECONDS) {
            self->state->kept++;
            return (float)(1e9 * seconds / self->repeats);
        }
        self->state->dropped++;
    }
}

void rounds_run(timed_variant **variants, int count, int rounds, double deadline) {
    for (int round = 0; round < rounds && (round < MIN_ROUNDS || clock_now() < deadline); round++) {
        for (int i = count - 1; i > 0; i--) {
            const int other = random_below(&variants[0]->state->random, i + 1);
            timed_variant *moved = variants[i];
            variants[i] = variants[other];
            variants[other] = moved;
        }
        for (int i = 0; i < count; i++) {
            variants[i]->timed.ns[round] = take_sample(variants[i]);
            variants[i]->timed.count = round + 1;
        }
    }
}
