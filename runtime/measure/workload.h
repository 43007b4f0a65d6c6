/* The call that is timed, as an engine would make it: Q and K are warm, but each call is at a new
 * place in a table too large to stay in cache. */
#pragma once

#include "check/subject.h"

#include <stdbool.h>

#define ALIBI_KEYS 1024

typedef struct {
    rope_op op;
    rope_spec spec;
    bool shared_key;
} scenario;

/* Q or K. A call touches `touched` of a row's `width` elements, from `offset` on. */
typedef struct {
    int heads, width, offset, touched;
    rope_dtype dst_dtype;
    bool in_place;
} tensor_shape;

typedef struct {
    scenario what; /* with gain 1, so that repeated calls keep the data ordinary */
    tensor_shape shapes[2];
    rope_args args;
    int32_t *positions;
    rope_plan tabled; /* holds the one table that every entrant reads */
    void *table;
    uint64_t random;
    size_t sizes[4];  /* of the buffers */
    char *buffers[4]; /* Q, K, and where they are written if elsewhere */
    float *weight;
    int32_t *slots;
} workload;

/* For a child process. `filler` is a kernel whose target fills the table; NULL: no table. */
void workload_open(workload *load, const scenario *what, int tokens, const rope_kernel *filler);
void workload_close(workload *load);

/* Moves the buffers to 16 bytes past a page, where malloc leaves large blocks. Once only. */
void workload_skew(workload *load);

/* Makes a plan that reads the workload's table if the subject wants one. */
bool workload_plan(const workload *load, subject who, rope_plan *plan);

/* Moves on to the next call's positions. */
void workload_advance(workload *load);

/* Whether repeated calls have kept the data finite and mostly normal. */
bool workload_is_sound(const workload *load);

/* What a call must read plus what it must write, and what timing it must allocate. */
double scenario_traffic(const scenario *what, int tokens);
double scenario_memory(const scenario *what, int tokens);

/* The elements that a call computes, and the distinct bytes of Q and K that it touches. */
typedef struct {
    double elements, bytes;
} footprint;

footprint scenario_footprint(const scenario *what, int tokens);
