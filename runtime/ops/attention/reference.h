/* Attention in long double. It shares nothing with the kernels but the types of their calls.
 *
 * The bound is a worst case, for any finite input and any number of keys. With u = 2^-24:
 *   - a score may be off by (min(head_dim, 64) + head_dim / 64 + 8) u of scale * sum |q[i] k[i]|,
 *     by what the rotation's bound allows Q and K, and by 8 u of 1, of each other term in it, and
 *     of its distance from the largest score;
 *   - the output may move as far as any such scores could move it, with any weight under 2^-90
 * lost;
 *   - the sums may then be off by (min(cells, 512) + 32) u of the weighted mean of |v| + |out|. */
#pragma once

#include "attention/types.h"
#include "check/draw.h"
#include "ops/rotation/reference.h"

/* A call, with the place of every row spelled out. */
typedef struct {
    rope_attention_spec spec; /* with its defaults spelled out, but perhaps for scale and window */
    rope_attention_args args;
    int batch;
    drawn_tensor q, out, k, v, new_k, new_v; /* a cache's tokens are its rows */
    rope_view mask;
    const reference *rotation; /* that of args.rotation or args.step.rotation, or NULL */
} attention_call;

typedef struct {
    int sequence, token, head;
} query;

static inline int kv_head_of(const attention_call *call, query row) {
    return row.head / (call->spec.q_heads / call->spec.kv_heads);
}

static inline int64_t own_cell_of(const attention_call *call, int token) {
    return call->args.keys - call->args.tokens + token;
}

/* Negative for padding. */
static inline int64_t cache_row_of(const attention_call *call, int sequence, int64_t cell) {
    return call->args.rows ? call->args.rows[sequence * call->args.keys + cell] : cell;
}

bool attention_sees(const attention_call *call, query row, int64_t cell);

/* What a step should store for a token's KV head, before the cache's type rounds it. */
expected_row *attention_new_key(const attention_call *call, int sequence, int token, int head);

/* The outputs of queries with one sequence and KV head, from the cache as it is now. An element's
 * size is its row's largest output. Returns `count` rows, to be freed. */
expected_row *attention_reference(const attention_call *call, const query *rows, int count);
