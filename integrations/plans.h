/* Engines describe a rotation anew with every call. Each thread keeps its last few plans, so that
 * nothing is locked or allocated, and a model's plans are made once. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "rope_tuned.h"

#ifdef __cplusplus
#define PER_THREAD thread_local
#else
#define PER_THREAD _Thread_local
#endif

#define PLAN_SLOTS 4 /* two kinds of layer, each with a cache shift in another type */
#define PLAN_KEY_BYTES (128 + 4 * ROPE_MAX_PAIRS)

/* The plan that was stored under these bytes. If `*fresh`, there was none: rope_init the result. */
static inline rope_plan *recent_plan(const void *key, size_t bytes, bool *fresh) {
    static PER_THREAD struct {
        size_t bytes;
        char key[PLAN_KEY_BYTES];
        rope_plan plan;
    } slots[PLAN_SLOTS];
    static PER_THREAD unsigned stored;
    *fresh = false;
    for (int i = 0; i < PLAN_SLOTS; i++)
        if (slots[i].bytes == bytes && memcmp(slots[i].key, key, bytes) == 0)
            return &slots[i].plan;
    const unsigned oldest = stored++ % PLAN_SLOTS;
    *fresh = true;
    slots[oldest].bytes = bytes;
    memcpy(slots[oldest].key, key, bytes);
    return &slots[oldest].plan;
}

/* A plan for an engine that brings its own cosines and sines. NULL: the header has no such widths.
 */
static inline const rope_plan *plan_for_tables(rope_dtype dtype, bool interleaved, int64_t head_dim,
                                               int64_t rotary_dim) {
    if (head_dim > ROPE_MAX_HEAD_DIM || rotary_dim < 2 || rotary_dim % 2 || rotary_dim > head_dim ||
        rotary_dim > ROPE_MAX_ROTARY_DIM)
        return NULL;
    const int64_t key[] = {dtype, interleaved, head_dim, rotary_dim};
    bool fresh;
    rope_plan *plan = recent_plan(key, sizeof key, &fresh);
    if (fresh) {
        rope_spec spec;
        memset(&spec, 0, sizeof spec);
        spec.dtype = dtype;
        spec.layout = interleaved ? ROPE_INTERLEAVED : ROPE_HALF;
        spec.head_dim = (int)head_dim;
        spec.rotary_dim = (int)rotary_dim;
        rope_init(plan, &spec, NULL);
    }
    return plan;
}
