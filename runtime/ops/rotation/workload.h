/* The rotation that is timed, as an engine would make it: Q and K are warm, but each call is at a
 * new place in a table too large to stay in cache. */
#pragma once

#include "front/apply.h"
#include "measure/baselines.h"
#include "ops/rotation/problem.h"

/* Q or K. A call touches `touched` of a row's `width` elements, from `offset` on. */
typedef struct {
    int heads, width, offset, touched;
    rope_dtype dst_dtype;
    bool in_place;
    char *src, *dst;
} timed_tensor;

typedef struct {
    workload base;
    rope_spec spec; /* with gain 1, so that repeated calls keep the data ordinary */
    rope_call_kind kind;
    timed_tensor tensors[2];
    rope_args args;
    int32_t *positions;
    float *weight;
    int table_rows;           /* that positions are drawn from */
    const float *plans_table; /* the one that all lone kernels read */
    rope_table joint_table, split_table;
} rotation_workload;

extern const workload_type rotation_workload_type;
extern const baseline rotation_baselines[];

/* Bytes from the start of a tensor of that type to one of its rows. */
ptrdiff_t rotation_row(const rotation_workload *load, bool is_key, rope_dtype dtype, int token,
                       int head);

/* Tables as a caller keeps them, filled on first use. The joint one is f32, with a row's cosines
 * before its sines. The split one is two dense arrays of the data's type. */
const rope_table *rotation_joint_table(rotation_workload *load, const header_api *header);
const rope_table *rotation_split_table(rotation_workload *load, const header_api *header);

/* What a variant that makes the header's calls keeps. */
typedef struct {
    rope_plan plan;
    rope_args args;
    rotation_workload *load;
    const rotation_calls *calls;
    void *table; /* for rope_init to fill, or NULL */
} rotation_caller;

rotation_caller *rotation_caller_open(rotation_workload *load, subject who);

/* A variant's `run`, with such a caller as its state. */
void rotation_run_caller(void *context, int ith, int nth);
