/* ALiBi: each attention score loses its head's slope times its distance from the query. */
#pragma once

#include "../common/types.h"

#define ROPE_MAX_ALIBI_HEADS 512
#define ROPE_MAX_ALIBI_BIAS 64

typedef struct rope_alibi_spec {
    rope_dtype dtype; /* default f32 */
    int heads;
    double max_bias; /* the last slope is 2^-max_bias; default 8 */
    double gain;     /* multiplies every slope; default 1 */
    int portable;    /* use only the portable C kernels */
} rope_alibi_spec;

/* For each token and head, a row with the scores of keys 0 to keys - 1. */
typedef struct rope_alibi_args {
    int64_t tokens;
    int keys;
    const void *src;
    void *dst;                  /* equals src, with the same strides, or is disjoint from it */
    const int32_t *positions;   /* of the queries, as [batch, token]; NULL counts up from start */
    const int64_t *positions64; /* in place of positions */
    int64_t start;
    int batch; /* default 1 */
    rope_order order;
    int shared_positions; /* one sequence's positions serve the whole batch */
    rope_strides src_strides, dst_strides;
} rope_alibi_args;

/* The caller's to keep. Read-only after rope_alibi_init, so threads can share it. */
typedef struct rope_alibi_plan rope_alibi_plan;
