/* What passes between rope_apply and the kernels. Callers need only the size of rope_plan. */
#pragma once

#include "api.h"

#define ROPE_MAX_CHOICES 10    /* kernels that a plan holds for one operation */
#define ROPE_MAX_NORM_HEADS 64 /* heads that are normalised together */
#define ROPE_PAD 16            /* rows of angles hold a multiple of this many floats */

/* Calls are tuned apart where they use memory differently. The first four share their kernels. */
typedef enum rope_op {
    ROPE_OP_ROTATE,    /* in place */
    ROPE_OP_UNALIGNED, /* in place, 16 bytes past a vector's boundary, as malloc leaves it */
    ROPE_OP_COPY,      /* out of place */
    ROPE_OP_SHIFT,     /* many tokens by one angle */
    ROPE_OP_PROLOGUE,  /* with a norm, a scale or a conversion */
    ROPE_OP_ALIBI,
    ROPE_OPS
} rope_op;

/* Some tokens and heads of one tensor. Strides count bytes. */
typedef struct rope_job {
    const char *src; /* the first row's rotated slice */
    char *dst;
    ptrdiff_t src_token, dst_token, src_head, dst_head;
    ptrdiff_t ahead; /* from a token's rows to those worth prefetching */
    int tokens, heads;
    int more;            /* another job follows at once, so streamed stores need not land yet */
    int pairs, distance; /* pairs that turn; elements from a half-split pair's one to the other */
    const float *cos, *sin;
    ptrdiff_t angle_stride; /* floats from one token's angles to the next one's */
    ptrdiff_t angles_ahead; /* from a token's angles to those worth prefetching, or 0 */
    rope_dtype src_dtype, dst_dtype;
    const float *weight;      /* prologue: the slice's share of the norm's weight, or NULL */
    const float *head_scales; /* prologue: a factor for each head; ALiBi: the slopes */
    const int32_t *positions; /* ALiBi */
    int keys;                 /* ALiBi */
} rope_job;

/* Rows to copy or to convert. Strides count bytes. */
typedef struct rope_rows {
    const char *src;
    char *dst;
    ptrdiff_t src_stride, dst_stride;
    rope_dtype src_dtype, dst_dtype;
    int rows, count;     /* `count` elements of dst in each */
    int step;            /* 1, or 2 to take every other element of src */
    float scale;         /* unless there are `scales` */
    const float *scales; /* a factor for each row, or NULL */
    const float *weight; /* a factor for each element, or NULL */
} rope_rows;

typedef struct rope_series {
    float sine[4], cosine[5];
} rope_series;

/* From `supported`: the target runs here, but without a measurement the next one is preferred. */
#define ROPE_IF_TUNED 2

/* One instruction set's share of the work around a kernel; simd/ holds their contracts. */
typedef struct rope_target {
    int (*supported)(void);
    void (*angles)(const rope_plan *plan, const rope_series *series, int pairs,
                   const int32_t *positions, int axes, int tokens, int inverse, float *rows);
    void (*copy)(const rope_rows *rows);
    void (*convert)(const rope_rows *rows);
    void (*norms)(const char *rows, ptrdiff_t stride, rope_dtype dtype, int heads, int width,
                  float eps, float scale, float *head_scales);
} rope_target;

typedef struct rope_kernel {
    const char *name;
    void (*run)(const rope_job *job);
    const rope_target *target;
    rope_op op;
    rope_dtype dtype; /* ROPE_DEFAULT_DTYPE: any */
    rope_layout layout;
    int pairs, distance; /* 0: a general kernel, for any width */
    int block;           /* tokens whose angles are made at once, and that Q runs ahead of K */
    int tabled;
    int weave;                  /* tokens that are worked on at once */
    int64_t min_rows, max_rows; /* the calls that it serves, in tokens times heads */
    int cpu;                    /* in a header for several CPUs, the one that it won on; 0: any */
} rope_kernel;

struct rope_plan {
    rope_dtype dtype;
    rope_layout layout;
    int head_dim, rotary_dim, rotary_offset;
    int pairs;                       /* those that turn */
    int axes;                        /* positions a token */
    int alibi_heads;                 /* not 0: an ALiBi plan */
    int max_block;                   /* tokens whose angles fit the buffer on the stack */
    rope_series series, unit_series; /* with the gain, and without */
    const float *table;              /* rows as rope_target.angles writes them, or NULL */
    int32_t table_rows;
    const rope_kernel *kernels[ROPE_OPS][ROPE_MAX_CHOICES]; /* best first; the last is general */
    uint32_t whole[ROPE_MAX_PAIRS]; /* a pair's frequency, in 2^-32 turns a position */
    float fraction[ROPE_MAX_PAIRS]; /* what `whole` leaves over; ALiBi: the slopes */
    uint32_t axis[ROPE_MAX_PAIRS];
};

static inline int rope_min(int a, int b) { return a < b ? a : b; }
static inline int rope_padded(int pairs) { return (pairs + ROPE_PAD - 1) & -ROPE_PAD; }
static inline ptrdiff_t rope_dtype_bytes(rope_dtype dtype) { return dtype > ROPE_F32 ? 2 : 4; }

/* One row, converted and no more. */
static inline rope_rows rope_rows_of(void *dst, rope_dtype dst_dtype, const void *src,
                                     rope_dtype src_dtype, int count) {
    const rope_rows rows = {
        (const char *)src, (char *)dst, 0, 0, src_dtype, dst_dtype, 1, count, 1, 1, NULL, NULL};
    return rows;
}

/* The first cache line boundary at or after `memory`. */
static inline float *rope_align(void *memory) {
    return (float *)(void *)((char *)memory + ((0 - (uintptr_t)memory) & 63));
}
