#include "measure/confirm.h"

#define CLEARLY_LESS 0.95
enum { CONFIRM_ROUNDS = 31, THREAD_ROUNDS = 9 };

void confirm_header(void *context) {
    confirmation *job = context;
    const subject who = {.header = job->header};
    timing_state state = {0};
    thread_pool *pool = thread_pool_open(job->where);
    workload *load = workload_open(&job->what, pool);
    timed_variant tuned = rounds_enter(variant_of_subject(load, who), 0, &state);
    variant other;
    variant_of_baseline(&other, load, job->floor, who);
    timed_variant floor = rounds_enter(other, 0, &state);
    const bool has_plain = variant_of_baseline(&other, load, job->plain, who);
    timed_variant plain = has_plain ? rounds_enter(other, 0, &state) : (timed_variant){0};
    rounds_run((timed_variant *[]){&tuned, &floor, &plain}, has_plain ? 3 : 2, CONFIRM_ROUNDS,
               job->deadline);
    job->tuned_ns = tuned.timed;
    job->floor_ns = floor.timed;
    job->plain_ns = plain.timed;
    workload_close(load);
    thread_pool_close(pool);
}

/* Each is timed in its own rounds: alternating would move the data between the cores' caches. */
static bool threads_pay(const confirmation *job, const scenario *what, thread_pool *pool) {
    timing_state state = {0};
    workload *load = workload_open(what, pool);
    timed_variant shared =
        rounds_enter(variant_of_subject(load, (subject){.header = job->header}), 0, &state);
    timed_variant alone = shared;
    alone.pool = NULL;
    rounds_run((timed_variant *[]){&shared}, 1, THREAD_ROUNDS, job->deadline);
    rounds_run((timed_variant *[]){&alone}, 1, THREAD_ROUNDS, job->deadline);
    workload_close(load);
    return stats_median(&shared.timed).median < CLEARLY_LESS * stats_median(&alone.timed).median;
}

void confirm_threads(void *context) {
    confirmation *job = context;
    thread_pool *pool = thread_pool_open(job->where);
    for (scenario what = job->what; what.size >= 1; what.size /= 2)
        if (threads_pay(job, &what, pool))
            job->threads_pay_from = what.size;
        else if (job->threads_pay_from)
            break;
    thread_pool_close(pool);
}
