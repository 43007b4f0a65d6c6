/* The attention that is timed, as a model runs it: Q and the output are warm, but the layers take
 * turns, so that each call reads its cache from RAM. A call is causal, with the default scale, one
 * sequence, dense strides and nothing optional but args.rotation.
 *
 * The benchmark's cells are named JOB/SHAPE/CACHE TYPE/TOKENS/KEYS/CACHE ORDER, as in
 * decode/gqa/f16/1/4096/bshd. The order is bshd (cell-major, as in ggml) or bhsd (head-major). */
#pragma once

#include "measure/baselines.h"
#include "ops/attention/problem.h"

typedef struct {
    workload base;
    rope_attention_spec spec; /* with its defaults spelled out, the scale too; its dtype is f32 */

    /* The next call, with scratch for ropetune alone. `q` and `out` are [token, head, element] and
     * never move. `k` and `v` are those of `layer`, in `cache_order`, and are equal if V is a view
     * of K. */
    rope_attention_args args;

    /* Before each run of a variant, `layer` moves on by one, and wraps round. Every layer holds the
     * same values, so a variant may read any of them, or its own copies. */
    int layer, layers;
    char *caches;
    size_t layer_bytes;      /* from one layer to the next; a whole number of pages */
    size_t k_bytes, v_bytes; /* of one layer; v_bytes is 0 if V is a view of K */

    rope_spec rotation;       /* if the keys are unrotated */
    expected_row *samples[2]; /* of the spot check, once they are known */
} attention_workload;

extern const workload_type attention_workload_type;
extern const baseline attention_baselines[];

/* A variant's `prepare`. Unless it `rotates`, it takes the keys for rotated ones. */
void attention_prepare_caller(variant *self, subject who, bool rotates);

static inline char *attention_layer_k(const attention_workload *load, int layer) {
    return load->caches + (size_t)layer * load->layer_bytes;
}

static inline char *attention_layer_v(const attention_workload *load, int layer) {
    return attention_layer_k(load, layer) + (load->v_bytes ? load->layer_bytes / 2 : 0);
}
