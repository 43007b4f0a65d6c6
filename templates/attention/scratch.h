/* A thread's share of the scratch. Its size does not depend on the kernel. */
#pragma once

#include "layout.h"

#define ROPE_MAX_PARTIALS 64 /* enough for 2^31 keys */

/* The states of a panel's rows over some spans, of which `span` is one. */
typedef struct rope_partial {
    int64_t panel, span;
    float *states;
} rope_partial;

typedef struct rope_partials {
    int count;
    rope_partial items[ROPE_MAX_PARTIALS];
} rope_partials;

typedef struct rope_workspace {
    rope_partials *partials;  /* first, since rope_attend_merge reads every thread's */
    rope_visibility *visible; /* for each row of a panel */
    float *queries, *scores;  /* likewise */
    float *rows, *columns;    /* a block of K or V as floats, and K transposed */
    float *angles;            /* for a block */
    float *states;            /* for each partial */
    ptrdiff_t pitch;          /* of `rows`; no power of two, to spread them over a cache */
    size_t bytes;
} rope_workspace;

/* With no memory, it only counts. */
static inline void *rope_reserve(rope_workspace *space, char *memory, ptrdiff_t count,
                                 size_t size) {
    void *start = memory ? memory + space->bytes : NULL;
    space->bytes +=
        ((size_t)count * size + ROPE_LINE_BYTES - 1) / ROPE_LINE_BYTES * ROPE_LINE_BYTES;
    return start;
}

static ROPE_NOINLINE rope_workspace rope_workspace_at(char *memory, const rope_attention_plan *plan,
                                                      const rope_attention_args *args, int nth) {
    const int64_t all_rows =
        plan->spec.kv_heads * (args->tokens * plan->group + ROPE_MAX_TILE_ROWS);
    const ptrdiff_t rows =
        (ptrdiff_t)rope_limit(all_rows, 1, rope_max_panel_rows(plan) + ROPE_MAX_TILE_ROWS);
    ptrdiff_t partials =
        2; /* one for each level of the tree of spans, and for each side of a run */
    for (int64_t spans = args->keys / ROPE_LEAST_SPAN; spans; spans /= 2)
        partials++;
    partials *= nth > 1 ? 2 : 1;
    const ptrdiff_t columns = args->tokens * plan->group > ROPE_FEW_ROWS ? ROPE_BLOCK_CELLS : 0;
    const ptrdiff_t angles = rope_round_up(plan->k_width, 2 * ROPE_PAD);
    const size_t size = sizeof(float);
    rope_workspace space;
    space.bytes = 0;
    space.pitch = (plan->k_width > plan->v_width ? plan->k_width : plan->v_width) | ROPE_PAD;
    space.partials = (rope_partials *)rope_reserve(&space, memory, 1, sizeof(rope_partials));
    space.visible = (rope_visibility *)rope_reserve(&space, memory, rows, sizeof(rope_visibility));
    space.queries = (float *)rope_reserve(&space, memory,
                                          rows * rope_round_up(plan->k_width, ROPE_CHAIN), size);
    space.scores = (float *)rope_reserve(&space, memory, rows * ROPE_BLOCK_CELLS, size);
    space.rows = (float *)rope_reserve(&space, memory, ROPE_BLOCK_CELLS * space.pitch, size);
    space.columns = (float *)rope_reserve(&space, memory, columns * plan->k_width, size);
    space.angles = (float *)rope_reserve(&space, memory, ROPE_BLOCK_CELLS * angles, size);
    space.states = (float *)rope_reserve(&space, memory,
                                         partials * rows * rope_state_pitch(plan->v_width), size);
    return space;
}

static inline size_t rope_attention_scratch(const rope_attention_plan *plan,
                                            const rope_attention_args *args, int nth) {
    if (!plan || !plan->spec.head_dim || nth < 1 || rope_attention_counts_fault(args))
        return 0;
    const size_t each = rope_workspace_at(NULL, plan, args, nth).bytes;
    return (size_t)nth < SIZE_MAX / each ? (size_t)nth * each + ROPE_LINE_BYTES : 0;
}

static inline rope_workspace rope_workspace_of(const rope_attention_call *call, int ith, int nth) {
    const size_t each = rope_workspace_at(NULL, call->plan, call->args, nth).bytes;
    char *memory = (char *)rope_align(call->args->scratch) + (size_t)ith * each;
    return rope_workspace_at(memory, call->plan, call->args, nth);
}

static inline const char *rope_scratch_fault(const rope_attention_call *call, int nth) {
    const size_t bytes = rope_attention_scratch(call->plan, call->args, nth);
    const rope_view view = {
        (uintptr_t)call->args->scratch, (ptrdiff_t)bytes, {1, 0}, {1, 0}, {1, 0}};
    if (!call->args->scratch)
        return "scratch is NULL";
    if (!bytes || call->args->scratch_bytes < bytes)
        return "scratch_bytes is less than rope_attention_scratch gives for this call and nth";
    if (rope_meets_an_input(call, &view) || rope_views_overlap(&call->out, &view))
        return "scratch overlaps another part of the call";
    return NULL;
}

/* All that one thread knows of a call. */
typedef struct rope_worker {
    rope_attention_call call;
    rope_attention_layout layout;
    rope_workspace space;
    const rope_attention_helpers *helpers;
} rope_worker;
