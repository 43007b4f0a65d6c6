/* The types of rope_init and rope_apply, which rotate, or pass an ALiBi spec on. */
#pragma once

#include "../common/types.h"

#define ROPE_MAX_HEAD_DIM 4096
#define ROPE_MAX_ROTARY_DIM 1024
#define ROPE_MAX_PAIRS (ROPE_MAX_ROTARY_DIM / 2)
#define ROPE_MAX_AXES 4
#define ROPE_SINCOS_ERROR 1e-7 /* of a cosine or sine, given the angle */

typedef enum rope_layout {
    ROPE_HALF,       /* pair i is elements i and i + rotary_dim / 2 (GPT-NeoX, rotate_half) */
    ROPE_INTERLEAVED /* pair i is elements 2i and 2i + 1 (GPT-J) */
} rope_layout;

typedef enum rope_scheme {
    ROPE_SCALING_DEFAULT,      /* pair i: base^(-2i / rotary_dim) radians a position */
    ROPE_SCALING_LINEAR,       /* factor */
    ROPE_SCALING_NTK,          /* factor, known as alpha */
    ROPE_SCALING_DYNAMIC,      /* factor, original_max_position; needs seq_len */
    ROPE_SCALING_QWEN_DYNAMIC, /* original_max_position; needs seq_len */
    ROPE_SCALING_YARN,         /* factor, original_max_position, beta_*, mscale*, no_truncate */
    ROPE_SCALING_LONGROPE,     /* factor, original_max_position, *_factor lists; needs seq_len */
    ROPE_SCALING_LLAMA3,       /* factor, original_max_position, *_freq_factor */
    ROPE_SCALING_PROPORTIONAL, /* factor, turning_pairs */
    ROPE_SCALING_CUSTOM        /* frequencies */
} rope_scheme;

/* Lists hold one value a pair, and are read only during rope_init. */
typedef struct rope_scaling {
    rope_scheme type;
    int32_t original_max_position; /* the trained length; default: spec.max_position */
    double factor;                 /* default 1 */
    double low_freq_factor;        /* default 1 */
    double high_freq_factor;       /* default 4 */
    double beta_fast;              /* default 32 */
    double beta_slow;              /* default 1 */
    double mscale;                 /* counts only together with mscale_all_dim */
    double mscale_all_dim;
    int no_truncate;            /* do not round the ends of YaRN's ramp to whole pairs */
    int turning_pairs;          /* the pairs after these stand still; default: all rotate */
    const double *short_factor; /* divisors up to original_max_position */
    const double *long_factor;  /* divisors beyond it */
    const double *frequencies;  /* radians a position */
    const double *divisors;     /* applied on top of any scheme (ggml's freq_factors) */
} rope_scaling;

/* What to compute: fixed by the model and the engine. */
typedef struct rope_spec {
    rope_dtype dtype; /* default f32 */
    rope_layout layout;
    int head_dim;
    int rotary_dim;    /* even; default: from rotary_offset to the end of the head */
    int rotary_offset; /* where the rotated slice starts in a head */
    int q_heads;       /* the model's head counts, for information; ALiBi needs q_heads */
    int kv_heads;
    int32_t max_position; /* sizes the table, if there is one; no limit on positions */
    double base;          /* default 10000 */
    rope_scaling scaling;
    double attention_factor;  /* the final gain on cosine and sine; default: the scheme's */
    int64_t seq_len;          /* above every position, for the schemes that need it */
    int mrope_section[3];     /* M-RoPE: how many pairs follow each of three positions */
    int mrope_interleaved;    /* deal the pairs out in turn rather than in chunks */
    const uint8_t *pair_axes; /* or any other assignment: an axis, 0 to 3, for each pair */
    double alibi_max_bias;    /* not 0 (usually 8): add ALiBi's bias to scores, rotate nothing */
    int portable;             /* use only the portable C kernels */
} rope_spec;

/* Q or K: for each token, `heads` rows. Strides count elements and may be negative; 0 is dense.
 * With slots, dst is not src: by default it is one [slot, head, element] for the whole batch. */
typedef struct rope_tensor {
    const void *src;
    void *dst; /* equals src, with the same strides and type, or is disjoint from it */
    int heads; /* 0 leaves this tensor out */
    ptrdiff_t src_token_stride, dst_token_stride;
    ptrdiff_t src_head_stride, dst_head_stride;
    ptrdiff_t src_batch_stride, dst_batch_stride;
    int slice_only;           /* rows hold just the rotated slice, as MLA's shared key does */
    const float *norm_weight; /* RMS-normalise each row first, with this weight an element */
    float norm_eps;           /* default 1e-6 */
    float scale;              /* multiplies the whole row; default 1 */
    rope_dtype dst_dtype;     /* default: the spec's */
    const int32_t *slots;     /* token t goes to token slots[t] of dst; negative: skipped */
    const int64_t *slots64;   /* in place of slots */
    int64_t slot_count;       /* the tokens that dst has room for; 0: slots are not checked */
} rope_tensor;

/* A caller's own cosines and sines: pair i of row r is at [r * row_stride + i * step]. */
typedef struct rope_table {
    const void *cos, *sin;
    rope_dtype dtype;     /* default f32 */
    int step;             /* default 1; 2 where cosine and sine alternate or stand twice */
    ptrdiff_t row_stride; /* default: step * rotary_dim / 2 */
    int64_t rows;
    int by_token; /* row t belongs to token t, and positions are not read */
} rope_table;

/* One call. Positions, slots and by_token rows are listed as [batch, token]. */
typedef struct rope_args {
    int64_t tokens;
    const int32_t *positions; /* signed, in any order; NULL counts up from start */
    int64_t start;
    rope_tensor q, k;
    const int64_t *positions64; /* in place of positions */
    ptrdiff_t axis_stride; /* M-RoPE: from one axis's positions to the next; 0: all axes alike */
    int batch;             /* default 1 */
    rope_order order;
    int shared_positions; /* one sequence's positions (or by_token rows) serve the whole batch */
    int inverse;          /* rotate the other way, with the same gain: the backward pass */
    int shift; /* positions are deltas for cached keys: gain 1, and 0 leaves a token as it is */
    const rope_table *table; /* take cosine and sine, gain included, from here */
    int keys;                /* ALiBi: each row of q holds the scores of keys 0 to keys - 1 */
} rope_args;

/* The caller's to keep. Read-only after rope_init, so threads can share it. */
typedef struct rope_plan rope_plan;
