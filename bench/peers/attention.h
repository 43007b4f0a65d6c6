/* What all peers of attention share. It restates the workload's call in the form that an engine
 * wants, outside the timing, and brings the output back for the check. On several threads, each
 * has some of the KV heads and an instance of the engine to itself. */
#pragma once

#include "peer.h"
#include "peers/cache_copy.h"

/* One thread's call. All its buffers are dense, and all but the cache are of `dtype`. */
typedef struct {
    int rows;  /* the tokens, times `group` */
    int group; /* the query heads that are folded into each token's rows; 1 if none are */
    int heads, kv_heads;
    int head_dim, value_dim;
    int64_t keys, cells; /* without the cache's padding, and with it */
    float scale;
    rope_dtype dtype;
    cache_format cache;
    int v_row_width;     /* in the cache: head_dim if V is a view of K */
    void *q, *out;       /* [row, head, element] */
    void *new_k, *new_v; /* the last `rows` cells, as [row, KV head, element], if it appends */
} attention_call;

/* An engine's operator. */
typedef struct {
    const char *role, *title;
    void *(*open)(const attention_call *call, failure *why); /* the call outlives the result */
    void (*run)(void *state, cache_layer layer);
    void (*close)(void *state);
    void (*collect)(void *state); /* NULL if `run` itself leaves the output in the call's buffer */
    bool appends;       /* it stores a new K and V for each row, as the cache's last cells */
    bool has_one_width; /* so where V is a view of K, it sums the whole of K's rows */
    bool keeps_scores;  /* in memory, for all rows and cells at once */
} attention_operator;

typedef enum { CACHE_AS_IN_CELL, CACHE_HEAD_MAJOR, CACHE_PAGED } cache_layout;
enum { PAGE_CELLS = 32 };

/* Whether the query heads that share a KV head become rows of one head. A way that would only
 * repeat another if there were no such groups has FOLD_OR_SKIP. */
typedef enum { FOLD_NEVER, FOLD_IF_GROUPED, FOLD_OR_SKIP } folding;

/* One way to use an operator. */
typedef struct {
    const attention_operator *op;
    const char *name;
    rope_dtype dtype;       /* of Q and the output */
    rope_dtype cache_dtype; /* ROPE_DEFAULT_DTYPE: the cell's */
    cache_layout layout;
    bool transposes_v;
    folding folds;
    int max_tokens; /* beyond which it has nothing to gain; 0: no limit */
} attention_way;

/* The max_tokens of a way that pays only in decoding and small batches. */
enum { FEW_TOKENS = 64 };

/* Adds the way, which must be static, unless it cannot make the call or would cost too much. */
void attention_offer(peer_list *to, const workload *load, int threads, const attention_way *way);

/* The causal mask as [row, column], with 0 or -infinity. The caller frees it. */
void *attention_mask(const attention_call *call, rope_dtype dtype, int64_t columns);
