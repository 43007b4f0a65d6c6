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
    int careful; /* a value that only some rows see is not finite, so a weight of 0 cannot hide it
                  */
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
    for (ptrdiff_t i = 0;
         worker->layout.tile->many_rows && i < rope_min(worker->call.plan->k_width, ROPE_CHAIN);
         i++)
        pass->columns[i] = (const char *)(worker->space.columns + i * ROPE_BLOCK_CELLS);
}

/* Points the prefetcher at `count` cells of K or V, from one that may lie past the block. Gives the
 * bytes that they take. */
static inline int rope_aim(rope_pass *pass, const rope_view *view, int first, int count) {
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
    if (!count || !pass->worker->layout.kernel->schedule[ROPE_AXIS_PREFETCH] ||
        (view == &call->v && call->v_is_k))
        return 0;
    rope_next_piece(ahead);
    rope_touch_pages(ahead);
    /* Pieces that start or end within a line take a little more. */
    const int pieces = 1 + (int)(ahead->end_cell - ahead->cell) * ahead->pieces;
    const int ragged =
        (ahead->base | (uintptr_t)ahead->row_stride | (uintptr_t)ahead->piece_bytes) %
            ROPE_LINE_BYTES !=
        0;
    return count * ahead->pieces * (int)ahead->piece_bytes + ragged * pieces * 2 * ROPE_LINE_BYTES;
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

/* Puts rows in the workspace as floats, rotated unless `angles` is NULL. */
static inline rope_row_list rope_unpacked(const rope_pass *pass, rope_row_list list,
                                          const float *const *angles) {
    const rope_worker *worker = pass->worker;
    const rope_row_list floats = {pass->rows, 0, list.count, rope_padded(list.width), ROPE_F32};
    if (angles)
        worker->helpers->rotate(worker->call.rotation, &list, angles, worker->space.rows,
                                worker->space.pitch);
    else
        worker->helpers->unpack(&list, worker->space.rows, worker->space.pitch);
    return floats;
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
            const int width = rope_unpacked(pass, rope_values_of(pass, head, cell, 1), NULL).width;
            for (int i = 0; i < width; i += ROPE_PAD)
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

static inline void rope_add_values(rope_pass *pass, const float *weights, rope_row_list values,
                                   ptrdiff_t first, int rows, int bytes) {
    const ptrdiff_t pitch = rope_state_pitch(pass->worker->call.plan->v_width);
    const rope_product job = {weights,      values, pass->states + first * pitch, pitch, rows, 0,
                              &pass->ahead, bytes};
    if (pass->careful)
        rope_add_values_carefully(pass->worker, &job);
    else
        pass->worker->layout.tile->values(&job);
}
