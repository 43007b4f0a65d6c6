/* What passes between rope_apply and the rotation's kernels. */
#pragma once

#include "../common/intrinsics.h"
#include "../front/types.h"

#define ROPE_MAX_NORM_HEADS 64 /* heads that are normalised together */
#define ROPE_PAD 16            /* rows of angles hold a multiple of this many floats */

/* Calls are tuned apart where they use memory differently. All but the last share their kernels. */
typedef enum rope_call_kind {
    ROPE_CALL_ROTATE,    /* in place */
    ROPE_CALL_UNALIGNED, /* in place, 16 bytes past a vector's boundary, as malloc leaves it */
    ROPE_CALL_COPY,      /* out of place */
    ROPE_CALL_SHIFT,     /* many tokens by one angle */
    ROPE_CALL_PROLOGUE,  /* with a norm, a scale or a conversion */
    ROPE_CALL_KINDS
} rope_call_kind;

/* The fields of a kernel's key. Its size is a call's rows: tokens times the heads of Q and K. */
enum { ROPE_KEY_CALL, ROPE_KEY_DTYPE, ROPE_KEY_LAYOUT, ROPE_KEY_PAIRS, ROPE_KEY_DISTANCE };

/* The fields of a kernel's schedule. */
enum {
    ROPE_AXIS_BLOCK,        /* tokens whose angles are made at once, and that Q runs ahead of K */
    ROPE_AXIS_TABLED,       /* it reads its angles from the plan's table */
    ROPE_AXIS_TOKEN_STREAMS /* tokens that are worked on at once */
};

/* Some tokens and heads of one tensor. Strides count bytes. */
typedef struct rope_job {
    const char *src; /* the first row's rotated slice */
    char *dst;
    ptrdiff_t src_token, dst_token, src_head, dst_head;
    ptrdiff_t ahead; /* from a token's rows to those worth prefetching */
    int tokens, heads;
    int more;            /* another job follows at once, so non-temporal stores need not land yet */
    int pairs, distance; /* pairs that rotate; elements from a half-split pair's one to the other */
    const float *cos, *sin;
    ptrdiff_t angle_stride; /* floats from one token's angles to the next one's */
    ptrdiff_t angles_ahead; /* from a token's angles to those worth prefetching, or 0 */
    rope_dtype src_dtype, dst_dtype;
    const float *weight;      /* prologue: the slice's share of the norm's weight, or NULL */
    const float *head_scales; /* prologue: a factor for each head */
} rope_job;

typedef struct rope_series {
    float sine[4], cosine[5];
} rope_series;

/* The rotation's plan. */
typedef struct rope_rotation {
    rope_dtype dtype; /* 0 until it is valid */
    rope_layout layout;
    int head_dim, rotary_dim, rotary_offset;
    int pairs;                       /* those that rotate */
    int axes;                        /* positions a token */
    int max_block;                   /* tokens whose angles fit the buffer on the stack */
    int32_t last_position;           /* that the frequencies hold for */
    rope_series series, unit_series; /* with the gain, and without */
    const float *table;              /* rows as rope_helpers.angles writes them, or NULL */
    int32_t table_rows;
    rope_choices choices[ROPE_CALL_KINDS];
    uint32_t whole[ROPE_MAX_PAIRS]; /* a pair's frequency, in 2^-32 turns a position */
    float fraction[ROPE_MAX_PAIRS]; /* what `whole` leaves over */
    uint32_t axis[ROPE_MAX_PAIRS];
} rope_rotation;

/* One instruction set's share of the work around a kernel; simd/ holds their contracts. */
typedef struct rope_helpers {
    void (*angles)(const rope_rotation *plan, const rope_series *series, int pairs,
                   const int32_t *positions, int axes, int tokens, int inverse, float *rows);
    void (*copy)(const rope_rows *rows);
    void (*convert)(const rope_rows *rows);
    void (*norms)(const char *rows, ptrdiff_t stride, rope_dtype dtype, int heads, int width,
                  float eps, float scale, float *head_scales);
} rope_helpers;

static inline const rope_helpers *rope_helpers_of(const rope_kernel *kernel) {
    return (const rope_helpers *)kernel->helpers;
}

static inline void rope_run_kernel(const rope_kernel *kernel, const rope_job *job) {
    ((void (*)(const rope_job *))kernel->run)(job);
}

static inline int rope_padded(int pairs) { return (pairs + ROPE_PAD - 1) & -ROPE_PAD; }

/* The addresses that a tile of columns prefetches, one for each head. */
typedef struct rope_walk {
    uintptr_t at, step;
} rope_walk;

/* For the tile of `span` pairs from pair `i`. Where a token's rows lie end to end, its tiles go
 * straight through them; elsewhere each takes its share of every row. */
ROPE_INLINE rope_walk rope_walk_from(const rope_job *job, const char *token, int pairs, ptrdiff_t i,
                                     int span, ptrdiff_t bytes) {
    const int dense = job->src_head == 2 * bytes * pairs;
    const ptrdiff_t start = job->ahead + 2 * bytes * i * (dense ? job->heads : 1);
    const rope_walk walk = {(uintptr_t)token + (uintptr_t)start,
                            (uintptr_t)(dense ? 2 * bytes * span : job->src_head)};
    return walk;
}
