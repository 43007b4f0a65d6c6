/* The call that is timed, and the variants that make it. Each operation has a workload_type. */
#pragma once

#include "check/expected.h"
#include "measure/thread_pool.h"

typedef struct workload_type workload_type;
typedef struct baseline baseline;
typedef struct row_samples row_samples;

/* A problem at one size. */
typedef struct {
    const workload_type *type;
    const void *details;
    int size;
    const char *job, *memory; /* of a cell of the benchmark; NULL in the tuner */
    const char *setting;      /* likewise: the field before the size */
} scenario;

typedef struct {
    double elements;    /* that a call computes */
    double traffic;     /* the bytes that it must read plus those that it must write */
    double working_set; /* the distinct bytes that it touches */
    double memory;      /* what timing it allocates */
} footprint;

/* The first member of an operation's own struct. All variants share it. */
typedef struct {
    scenario what;
    thread_pool *pool;
    uint64_t random;
    void **blocks; /* to free */
    int block_count;
    const char *watched; /* the first buffer of elements, which must stay valid */
    rope_dtype watched_dtype;
    int watched_count;
} workload;

/* What a variant's output must be before the benchmark times it. */
typedef enum {
    EXPECT_NOTHING, /* it computes nothing that could be wrong */
    EXPECT_SAME,    /* the input, unchanged */
    EXPECT_EXACT,   /* the reference, to a few roundings, at every position */
    EXPECT_ROUGHLY, /* the reference, to a percent, at the nearest position */
} expectation;

/* One way to make the call: a candidate, a header, a baseline or a peer. */
typedef struct {
    workload *load;
    thread_pool_work *run; /* its context is the variant */
    void *state;
    const void *code;   /* a baseline's compiled symbol; otherwise free for the operation */
    const char *kernel; /* that a header chose */
    expectation expect;
    bool stands_still;        /* every call is at the same positions */
    thread_pool_work *finish; /* if not NULL, a second phase, after all threads have run */
} variant;

struct workload_type {
    size_t bytes; /* of the operation's struct */
    footprint (*measure)(const scenario *what);
    void (*open)(workload *load);                /* takes all its memory from the functions below */
    void (*advance)(workload *load);             /* moves on to the next call's positions */
    void (*prepare)(variant *self, subject who); /* sets `run`, `state` and `kernel` */

    /* For the benchmark's check. `seek` puts the call at a position, or with 0 back as it was
     * opened, and is NULL if positions do not matter. `sample` adds what the next call should make
     * of one unit of the size. */
    void (*seek)(workload *load, int32_t start);
    void (*sample)(const variant *of, int index, row_samples *into);

    const baseline *baselines; /* the floor first; ends with a zeroed row */
};

static inline footprint scenario_footprint(const scenario *what) {
    return what->type->measure(what);
}

/* Whether that is its job, or its kind of memory. */
bool scenario_is(const scenario *what, const char *word);

/* `pool` may be NULL. Its threads touch their shares of the buffers first, which places them. */
workload *workload_open(const scenario *what, thread_pool *pool);
void workload_close(workload *load);

/* Memory that starts on a page and lives as long as the workload: untouched; zeroed; or filled with
 * ordinary numbers, from `skew` bytes on. */
void *workload_reserve(workload *load, size_t bytes);
void *workload_zeroed(workload *load, size_t bytes);
char *workload_rows(workload *load, size_t elements, rope_dtype dtype, int skew);

/* A random position from which the call ends before `limit`, or 0 if it is too long for that. */
int32_t workload_next_start(workload *load, int limit);

/* Whether repeated calls have kept the data finite and mostly normal. */
bool workload_is_valid(const workload *load);

variant variant_of_subject(workload *load, subject who);

/* One call. With no pool, the caller does it all. */
static inline void variant_run(variant *self, thread_pool *pool) {
    thread_pool_run(pool, self->run, self);
    if (self->finish)
        thread_pool_run(pool, self->finish, self);
}

/* Ends the process unless a timed call succeeded. */
void variant_refused(rope_status status) __attribute__((noreturn));
static inline void variant_insist(rope_status status) {
    if (status != ROPE_OK)
        variant_refused(status);
}
