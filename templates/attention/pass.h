/* What the two ways of taking a panel through a block of cells share. */
#pragma once

#include "cells.h"
#include "heads.h"

/* One panel on its way through a span. */
typedef struct rope_pass {
    const rope_worker *worker;
    const rope_panel *panel;
    float *states;
    rope_cell_block block;
    int block_cells;
    int careful; /* a value that some rows must not see is a NaN or an infinity */
    rope_prefetcher ahead;
    const float *angles[ROPE_BLOCK_CELLS];
    const char *rows[ROPE_BLOCK_CELLS], *columns[ROPE_CHAIN]; /* of the workspace's buffers */
} rope_pass;

static inline void rope_start_pass(rope_pass *pass, const rope_worker *worker,
                                   const rope_panel *panel) {
    pass->worker = worker;
    pass->panel = panel;
    pass->block_cells = rope_min(worker->layout.span, ROPE_BLOCK_CELLS);
    for (ptrdiff_t i = 0; i < ROPE_BLOCK_CELLS; i++)
        pass->rows[i] = (const char *)(worker->space.rows + i * worker->space.pitch);
    const int columns = worker->layout.tile->many_rows ? worker->call.plan->k_width : 0;
    for (ptrdiff_t i = 0; i < rope_min(columns, ROPE_CHAIN); i++)
        pass->columns[i] = (const char *)(worker->space.columns + i * ROPE_BLOCK_CELLS);
}

/* Points the prefetcher at `count` cells of K or V, from one that may lie past the block. Gives the
 * bytes that they take. */
static ROPE_NOINLINE int rope_aim(rope_pass *pass, const rope_view *view, int first, int count) {
    const rope_attention_call *call = &pass->worker->call;
    const rope_panel *panel = pass->panel;
    const int heads = pass->worker->layout.heads;
    rope_prefetcher *ahead = &pass->ahead;
    ahead->at = ahead->stop = 0;
    ahead->base = view->first + (uintptr_t)rope_row_offset(view, panel->sequence, 0, panel->head);
    ahead->rows = call->args->rows ? call->args->rows + panel->sequence * call->args->keys : NULL;
    ahead->cell = pass->block.first + first;
    ahead->end_cell = rope_limit(panel->end_cell, ahead->cell, ahead->cell + count);
    ahead->row_stride = view->token.stride, ahead->piece_stride = view->head.stride;
    ahead->piece = 0, ahead->pieces = rope_heads_adjoin(view) ? 1 : heads;
    ahead->piece_bytes = view->row_bytes + (heads - ahead->pieces) * view->head.stride;
    count = (int)(ahead->end_cell - ahead->cell);
    if (!count || !pass->worker->layout.prefetch || (view == &call->v && call->v_is_k))
        return 0;
    rope_next_piece(ahead);
    rope_touch_pages(ahead);
    /* Pieces that start or end within a line take a little more. */
    const int pieces = 1 + (int)(ahead->end_cell - ahead->cell) * ahead->pieces;
    const uintptr_t edges = ahead->base | (uintptr_t)(ahead->row_stride | ahead->piece_bytes);
    const int more = edges % ROPE_LINE_BYTES ? 2 * ROPE_LINE_BYTES * pieces : 0;
    return count * ahead->pieces * (int)ahead->piece_bytes + more;
}

static inline rope_row_list rope_keys_of(const rope_pass *pass, int head, int first, int count) {
    const rope_attention_call *call = &pass->worker->call;
    const rope_row_list list = {pass->block.k + first, head * call->k.head.stride, count,
                                call->plan->spec.head_dim, call->plan->spec.k_dtype};
    return list;
}

static inline rope_row_list rope_values_of(const rope_pass *pass, int head, int first, int count) {
    const rope_attention_call *call = &pass->worker->call;
    const rope_row_list list = {pass->block.v + first, head * call->v.head.stride, count,
                                call->plan->spec.value_dim, call->plan->spec.v_dtype};
    return list;
}

/* Moves a list's rows to the workspace as floats, rotated unless `angles` is NULL. */
static inline void rope_unpack(const rope_pass *pass, rope_row_list *list,
                               const float *const *angles) {
    const rope_worker *worker = pass->worker;
    if (angles)
        worker->helpers->rotate(worker->call.rotation, list, angles, worker->space.rows,
                                worker->space.pitch);
    else
        worker->helpers->unpack(list, worker->space.rows, worker->space.pitch);
    list->rows = pass->rows, list->offset = 0;
    list->width = rope_padded(list->width), list->dtype = ROPE_F32;
}

/* For one head, with its operands still to be set. */
static inline rope_product rope_product_of(rope_pass *pass, int rows, ptrdiff_t out_pitch,
                                           int ahead_bytes) {
    const rope_product job = {NULL,
                              {NULL, 0, 0, 0, ROPE_F32},
                              NULL,
                              out_pitch,
                              rows,
                              1,
                              0,
                              0,
                              &pass->ahead,
                              ahead_bytes,
                              pass->angles};
    return job;
}

/* The angles for some cells of the block, or NULL if the keys are rotated already. */
static inline const float *const *rope_key_angles(rope_pass *pass, int first, int count) {
    const rope_attention_args *args = pass->worker->call.args;
    if (!args->rotation)
        return NULL;
    rope_find_angles(pass->worker, rope_key_positions(args, pass->panel->sequence),
                     pass->block.first + first, args->keys - 1, count, pass->angles);
    return pass->angles;
}

static inline int rope_values_are_finite(const rope_pass *pass, uint64_t cells) {
    uint32_t carries = 0; /* out of an exponent that is all ones */
    for (int cell = 0; cells; cell++, cells >>= 1)
        for (int head = 0; cells & 1 && head < pass->worker->layout.heads; head++) {
            rope_row_list value = rope_values_of(pass, head, cell, 1);
            rope_unpack(pass, &value, NULL);
            for (int i = 0; i < value.width; i += ROPE_PAD)
                for (int lane = 0; lane < ROPE_PAD; lane++)
                    carries |= (rope_float_bits(pass->worker->space.rows + i + lane) & 0x7f800000) +
                               0x00800000;
        }
    return !(carries >> 31);
}

/* `first` counts through the padded rows of all the panel's heads, here and below. */
static inline void rope_weigh(const rope_pass *pass, ptrdiff_t first, int rows,
                              rope_columns columns) {
    const rope_worker *worker = pass->worker;
    const rope_attention_plan *plan = worker->call.plan;
    const rope_softmax job = {worker->space.scores +
                                  (worker->layout.tile->many_rows ? 0 : first * ROPE_BLOCK_CELLS),
                              pass->states + first * rope_state_pitch(plan->v_width),
                              pass->block.open ? NULL : worker->space.visible + first,
                              rows,
                              columns.from,
                              columns.to,
                              plan->v_width,
                              plan->softcap,
                              worker->call.args->mask.type == ROPE_MASK_F16 ? ROPE_F16 : ROPE_F32,
                              pass->block.count};
    worker->helpers->softmax(&job);
}

/* The bits of the tile's product of floats, but row by row and skipping weights of 0. */
static ROPE_NOINLINE void rope_add_values_carefully(const rope_worker *worker,
                                                    const rope_product *job) {
    const int width = job->right.width, from_zero = worker->layout.tile->many_rows;
    float chain[ROPE_MAX_ATTENTION_DIM];
    for (ptrdiff_t row = 0; row < job->rows; row++) {
        const float *weights = job->left + row * ROPE_BLOCK_CELLS;
        float *out = job->out + row * job->out_pitch;
        memset(chain, 0, (size_t)width * sizeof(float));
        for (int j = 0; j < job->right.count; j++)
            if (rope_float_bits(weights + j))
                worker->helpers->accumulate(from_zero ? chain : out, weights[j],
                                            (const float *)(const void *)job->right.rows[j], width);
        if (from_zero)
            worker->helpers->accumulate(out, 1, chain, width);
    }
}

static inline void rope_add_values(const rope_pass *pass, const rope_product *job) {
    if (pass->careful)
        rope_add_values_carefully(pass->worker, job);
    else
        pass->worker->layout.tile->values(job);
}
