#include "measure/confirm.h"

enum { CONFIRM_ROUNDS = 31, THREAD_ROUNDS = 9 };

/* The header's own first choice fills the table. */
static const rope_kernel *filler(const confirmation *job, rope_plan *plan) {
    rope_spec spec = job->what.spec;
    spec.seq_len = 1;
    return job->header->init(plan, &spec, NULL) == ROPE_OK ? plan->kernels[job->what.op][0] : NULL;
}

void confirm_header(void *context) {
    confirmation *job = context;
    const subject who = {.header = job->header};
    conditions seen = {0};
    bench on = {.against = job->against, .team = crew_open(job->where), .seen = &seen};
    rope_plan plan;
    workload_open(&on.load, &job->what, job->tokens, filler(job, &plan));
    entrant tuned = entrant_prepare(&on, ENTRANT_SUBJECT, 0, who, &plan);
    entrant floor = entrant_prepare(&on, ENTRANT_FLOOR, 0, who, NULL), plain = {0};
    if (job->against.plain)
        plain = entrant_prepare(&on, ENTRANT_PLAIN, 0, who, NULL);
    rounds_run(&on, (entrant *[]){&tuned, &floor, &plain}, job->against.plain ? 3 : 2,
               CONFIRM_ROUNDS, job->deadline);
    job->tuned = tuned.timed, job->floor = floor.timed, job->plain = plain.timed;
    workload_close(&on.load);
    crew_close(on.team);
}

void confirm_threads(void *context) {
    confirmation *job = context;
    conditions seen = {0};
    bench on = {.team = crew_open(job->where), .seen = &seen};
    rope_plan plan;
    workload_open(&on.load, &job->what, job->tokens, filler(job, &plan));
    for (int tokens = job->tokens; tokens >= 1; tokens /= 2) {
        on.load.args.tokens = tokens;
        entrant shared =
            entrant_prepare(&on, ENTRANT_SUBJECT, 0, (subject){.header = job->header}, &plan);
        entrant alone = shared;
        alone.alone = true;
        /* Each in its own rounds: alternating would move the data between the cores' caches. */
        rounds_run(&on, (entrant *[]){&shared}, 1, THREAD_ROUNDS, job->deadline);
        rounds_run(&on, (entrant *[]){&alone}, 1, THREAD_ROUNDS, job->deadline);
        if (stats_median(&shared.timed).median < 0.95 * stats_median(&alone.timed).median)
            job->threads_pay_from = tokens;
        else if (job->threads_pay_from)
            break;
    }
    workload_close(&on.load);
    crew_close(on.team);
}
