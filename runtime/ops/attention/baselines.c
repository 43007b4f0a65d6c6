/* What attention is measured against. templates/attention/baselines has the code that is compiled
 * for the host. */
#include "attention/baselines/floors.h"
#include "base/clock.h"
#include "common/part.h"
#include "ops/attention/workload.h"

#include <math.h>
#include <stdio.h>

#define FLOORS "attention/baselines/floors.c", "floors", .is_floor = true, .defines = floor_flags

enum { TRIES = 3 };

static void floor_flags(const scenario *what, baseline_defines flags) {
    (void)what;
    snprintf(flags[0], sizeof *flags, "-ffp-contract=fast");
#if defined(__x86_64__)
    snprintf(flags[1], sizeof *flags, "-mprefer-vector-width=512");
#endif
}

/* If V is a view of K, the two halves of K stand in for them. */
static void run_read(void *context, int ith, int nth) {
    const variant *self = context;
    const attention_workload *load = (attention_workload *)self->load;
    const int64_t k_bytes = (int64_t)(load->v_bytes ? load->k_bytes : load->k_bytes / 2);
    const int64_t v_bytes = load->v_bytes ? (int64_t)load->v_bytes : k_bytes;
    const char *k = load->args.k, *v = load->v_bytes ? load->args.v : k + k_bytes;
    const int64_t k_start = rope_share(k_bytes, ith, nth), v_start = rope_share(v_bytes, ith, nth);
    ((const native_floors *)self->code)
        ->read(k + k_start, rope_share(k_bytes, ith + 1, nth) - k_start, v + v_start,
               rope_share(v_bytes, ith + 1, nth) - v_start);
}

static void run_multiply_adds(void *context, int ith, int nth) {
    (void)ith;
    const variant *self = context;
    ((const native_floors *)self->code)->multiply_add(*(const int64_t *)self->state / nth);
}

static bool count_multiply_adds(variant *self, subject who) {
    (void)who;
    int64_t *count = workload_zeroed(self->load, sizeof *count);
    *count = (int64_t)scenario_footprint(&self->load->what).elements;
    self->state = count;
    return true;
}

static double least_seconds(variant *self, thread_pool_work *run) {
    double least = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        attention_workload_type.advance(self->load);
        const double start = clock_now();
        thread_pool_run(self->load->pool, run, self);
        least = fmin(least, clock_now() - start);
    }
    return least;
}

static bool choose_the_larger(variant *self, subject who) {
    count_multiply_adds(self, who);
    const double reading = least_seconds(self, run_read);
    self->run = reading > least_seconds(self, run_multiply_adds) ? run_read : run_multiply_adds;
    return true;
}

static bool is_unrotated(const scenario *what) {
    return ((const attention_problem *)what->details)->unrotated;
}

static bool prepare_rotated(variant *self, subject who) {
    attention_prepare_caller(self, who, false);
    return true;
}

const baseline attention_baselines[] = {
    {"floor", "floor", FLOORS, .prepare = choose_the_larger},
    {"read", "one read", FLOORS, .run = run_read},
    {"peak", "peak arithmetic", FLOORS, .prepare = count_multiply_adds, .run = run_multiply_adds},
    {"rotated", "rotated keys", .is_floor = true, .applies = is_unrotated,
     .prepare = prepare_rotated},
    {0},
};
