/* Adds up a panel's spans, and writes its output.
 *
 * The spans are the leaves of a binary tree, by the bits of their numbers, and are merged in that
 * tree's order. A thread merges the subtrees that lie within its run, and leaves them to
 * rope_attend_merge unless it had the whole panel. So the threads change no bit. */
#pragma once

#include "heads.h"

#define ROPE_NO_SPAN (-1)

/* The higher the two spans' common ancestor, the larger. */
static inline uint64_t rope_tree_distance(int64_t a, int64_t b) {
    return (uint64_t)a ^ (uint64_t)b;
}

/* Merges the last two partials for as long as they are of one panel, and nearer to each other than
 * to the spans that come before and after them all. Only `rows` rows of each are merged. */
static ROPE_NOINLINE void rope_merge_partials(const rope_worker *worker, rope_partials *partials,
                                              int64_t before, int64_t after, int rows) {
    for (; partials->count > 1; partials->count--) {
        const rope_partial *later = &partials->items[partials->count - 1], *earlier = later - 1;
        const uint64_t distance = rope_tree_distance(earlier->span, later->span);
        if (earlier->panel != later->panel ||
            distance > rope_tree_distance(before, earlier->span) ||
            distance > rope_tree_distance(later->span, after))
            return;
        worker->helpers->merge(earlier->states, later->states, rows, worker->call.plan->v_width);
    }
}

/* One over the sum of a row's weights and its sink's, or 0 if it has seen nothing. */
static inline float rope_normaliser(const float *state, int width, const float *sink) {
    double total = 0;
    for (int i = 0; i < ROPE_PARTIAL_SUMS; i++)
        total = rope_add(total, state[width + i]);
    if (!rope_bits_of(total))
        return 0;
    if (sink) {
        const double power =
            rope_sub(*sink, rope_div(state[rope_state_maximum(width)], ROPE_LOG2_E));
        if (rope_within(rope_magnitude(power), 600))
            total = rope_add(total, rope_exp(power));
        else if (!(rope_bits_of(power) >> 63))
            return 0;
    }
    return (float)rope_div(1, total);
}

/* `first` counts through the padded rows of all the panel's heads, and `state` is that row's. */
static ROPE_NOINLINE void rope_write_output(const rope_worker *worker, const rope_panel *panel,
                                            const float *state, int first, int count) {
    const rope_attention_call *call = &worker->call;
    const rope_attention_plan *plan = call->plan;
    for (int i = first; i < first + count; i++, state += rope_state_pitch(plan->v_width)) {
        const int64_t row = panel->row + i % worker->layout.panel_rows;
        const int64_t head = (int64_t)(panel->head + i / worker->layout.panel_rows) * plan->group +
                             row % plan->group;
        if (row >= panel->row + panel->rows)
            continue;
        char *to = (char *)call->args->out +
                   rope_row_offset(&call->out, panel->sequence, row / plan->group, head);
        const float *sink = call->args->sinks ? call->args->sinks + head : NULL;
        rope_scale_row(worker, to, plan->spec.dtype, state, plan->spec.value_dim, NULL,
                       rope_normaliser(state, plan->v_width, sink));
    }
}

/* This thread's rows of a panel that several threads have had. */
typedef struct rope_shared_panel {
    rope_partials partials;
    int first, rows;
} rope_shared_panel;

static inline void rope_finish_shared_panel(const rope_worker *worker, rope_shared_panel *shared) {
    if (!shared->partials.count)
        return;
    const rope_partial *whole = &shared->partials.items[0];
    const rope_panel panel = rope_panel_of(&worker->call, &worker->layout, whole->panel);
    rope_merge_partials(worker, &shared->partials, ROPE_NO_SPAN, ROPE_NO_SPAN, shared->rows);
    rope_write_output(worker, &panel, whole->states, shared->first, shared->rows);
    shared->partials.count = 0;
}

/* Goes through every thread's partials in order, and takes its own share of their rows. */
static inline void rope_merge_part(const rope_worker *worker, int ith, int nth) {
    const int rows = worker->layout.heads * worker->layout.panel_rows;
    rope_shared_panel shared;
    shared.partials.count = 0;
    shared.first = (int)rope_share(rows, ith, nth);
    shared.rows = (int)rope_share(rows, ith + 1, nth) - shared.first;
    for (int thread = 0; shared.rows && thread < nth; thread++) {
        const rope_partials *left = rope_workspace_of(&worker->call, thread, nth).partials;
        for (int i = 0; i < left->count; i++) {
            rope_partial next = left->items[i];
            if (shared.partials.count && shared.partials.items[0].panel != next.panel)
                rope_finish_shared_panel(worker, &shared);
            rope_merge_partials(worker, &shared.partials, ROPE_NO_SPAN, next.span, shared.rows);
            next.states += shared.first * rope_state_pitch(worker->call.plan->v_width);
            shared.partials.items[shared.partials.count++] = next;
        }
    }
    rope_finish_shared_panel(worker, &shared);
}
