/* Attention. For one token and one query head, over the cells j that the token sees:
 *
 *     score[j] = scale * (q . k[j])
 *     score[j] = softcap * tanh(score[j] / softcap)      if there is a softcap
 *     score[j] += the mask's value, and ALiBi's bias     if there are any
 *     out = sum(exp(score[j]) * v[j]) / (sum(exp(score[j])) + exp(sink))
 *
 * The cells are numbered from 0 to keys - 1, and token i's own cell is keys - tokens + i. A token
 * sees a cell unless causality, the window, the mask or a negative entry of `rows` hides it. A
 * hidden cell never reaches the output, whatever bits it holds. A row that sees nothing is zeros.
 * A NaN or an infinity in what a row does see leaves that row, and no other, unspecified. */
#pragma once

#include "../front/types.h"

#define ROPE_MAX_ATTENTION_DIM 1024
#define ROPE_MAX_ATTENTION_HEADS 4096

/* What to compute: fixed by the model's layer and the engine. */
typedef struct rope_attention_spec {
    int head_dim;       /* of Q and K; a multiple of 32 if K is quantised */
    int value_dim;      /* of V and the output; likewise; default head_dim */
    int q_heads;        /* head h reads KV head h / (q_heads / kv_heads) */
    int kv_heads;       /* divides q_heads; default q_heads */
    rope_dtype dtype;   /* of Q, the output and a step's new K and V: f32 (default), f16 or bf16 */
    rope_dtype k_dtype; /* of the cache: those, Q8_0 or Q4_0; default f32 */
    rope_dtype v_dtype; /* default k_dtype */
    double scale;       /* from 0 to 1e6; default head_dim^-0.5 */
    double softcap;     /* from 1e-6 to 1e6; default none */
    int32_t window;     /* a token sees only cells less than this far from its own; default all */
    int portable;       /* use only the portable C kernels */
} rope_attention_spec;

typedef enum rope_mask_type {
    ROPE_MASK_F32, /* added to the scores; -infinity, or anything up to -1e38, hides the cell */
    ROPE_MASK_F16, /* added to the scores; -infinity hides the cell */
    ROPE_MASK_BOOL /* bytes; 0 hides the cell */
} rope_mask_type;

/* A row of `keys` values for each token. Dense is [batch, head, token, cell]. A mask only adds to
 * what causality and the window hide: set `bidirectional` to let it decide alone. */
typedef struct rope_mask {
    const void *data; /* NULL: no mask */
    rope_mask_type type;
    int heads;         /* query head h reads the mask's head h % heads; default 1 */
    int batch;         /* sequence b reads the mask's sequence b % batch; default 1 */
    int shared_tokens; /* there is one row in place of `tokens` rows, and all tokens read it */
    rope_strides strides;
} rope_mask;

/* Makes the call a whole step. Each token's new K is normalised and rotated, and is stored with its
 * V in the token's own cell, unless `rows` makes that padding. Q is normalised and rotated as it is
 * read, and is not changed. All of this is done in f32, and only the cache's type rounds it: to
 * nearest even, or as ggml's reference quantisers do. Attention then reads what was stored. */
typedef struct rope_step {
    const void *k, *v; /* in the spec's dtype and args.order. Both NULL: the call is no step */
    rope_strides k_strides, v_strides;
    const rope_plan *rotation;  /* rotates Q and the new K at args.positions, or is NULL. It does
                                   not go with args.rotation, under which K is stored unrotated */
    const float *q_norm_weight; /* RMS-normalise each head first; head_dim weights, or NULL */
    const float *k_norm_weight;
    float norm_eps; /* default 1e-6 */
} rope_step;

/* One call. Strides count elements, so in a quantised cache they are multiples of 32. */
typedef struct rope_attention_args {
    int64_t tokens, keys; /* each from 0 to 2^31 - 1; a step needs keys >= tokens */
    const void *q;
    void *out; /* shares no byte with anything else in the call */

    /* The cache, which a step writes. If v equals k, V is a view of the first value_dim elements of
     * each row of K, as in MLA: the types are then equal, v_strides is 0 or equals k_strides, and
     * step.v is NULL. Such a V is read as it is stored, even if the keys are rotated. */
    const void *k, *v;

    void *scratch; /* of any alignment and content; all threads of a call share it */
    size_t scratch_bytes;

    int batch;              /* default 1 */
    rope_order order;       /* of q, out, step.k and step.v */
    rope_order cache_order; /* ROPE_BSHD is [batch, row, head, element], and ROPE_BHSD head-major */
    rope_strides q_strides, out_strides;
    rope_strides k_strides,
        v_strides;      /* their `token` goes from one row of the cache to the next */
    int64_t cache_rows; /* that dense strides count on: at least keys, which is the default */

    /* As [batch, cell], the row of the cache that holds each cell; negative is padding. NULL: cell
     * j is row j. With a list, cache_rows is required and every entry must be below it, and a batch
     * stride of 0 in k_strides or v_strides means one cache for the whole batch. */
    const int32_t *rows;

    int bidirectional; /* a token also sees the cells after its own */
    rope_mask mask;
    const float *sinks; /* a logit for each query head, neither scaled nor capped; or NULL */

    /* ALiBi: for each query head, or NULL. A score loses slope * |cell - the token's own cell|.
     * With slopes_scale_mask it gains slope * the additive mask's value instead, as in ggml; which
     * cells the mask hides does not depend on the slope. */
    const float *slopes;
    int slopes_scale_mask;

    /* Not NULL: Q and the cached keys are unrotated, and both are rotated in f32 as they are read,
     * each with the plan's gain. Its head_dim must be this spec's (MLA: 576, with rotary_offset
     * 512), and its dtype does not matter. Which cells a token sees still goes by cell. */
    const rope_plan *rotation;
    const int32_t *positions;     /* as [batch, token]; NULL: the token's own cell */
    const int32_t *key_positions; /* as [batch, cell], also with `rows`; NULL: the cell's number */
    ptrdiff_t axis_stride; /* M-RoPE: from one axis's positions to the next; 0: all axes alike */
    ptrdiff_t key_axis_stride; /* the same for key_positions */

    rope_step step;
} rope_attention_args;

/* The caller's to keep. Read-only after rope_attention_init, so threads can share it. */
typedef struct rope_attention_plan rope_attention_plan;
