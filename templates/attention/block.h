/* Takes a panel through one block of cells: scores, weights and the sum of values. */
#pragma once

#include "cells.h"
#include "heads.h"

#define ROPE_TILES_AT_ONCE 8 /* many rows: their scores and states stay in the nearest cache */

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

/* Few rows read the block's K, then its V, then the next block's K. Aims at what comes the
 * prefetch's distance after a place in that order, and gives each head's share of the bytes. */
static inline int rope_aim_past(rope_pass *pass, int place, int count) {
    const rope_worker *worker = pass->worker;
    const int cells = pass->block_cells;
    place += rope_min(worker->layout.kernel->schedule[ROPE_AXIS_PREFETCH], cells);
    const int in_values = place >= cells && place < 2 * cells;
    const int bytes = rope_aim(pass, in_values ? &worker->call.v : &worker->call.k,
                               place < cells ? place : place - cells, count);
    return rope_ceil_div(bytes, worker->layout.heads);
}

static inline void rope_attend_few_rows(rope_pass *pass, rope_columns columns) {
    const rope_worker *worker = pass->worker;
    const rope_attention_layout *layout = &worker->layout;
    const rope_workspace *space = &worker->space;
    const int step = layout->kernel->schedule[ROPE_AXIS_KEY_BLOCK], rows = layout->panel_rows;
    for (int cell = columns.from; cell < columns.to; cell += step) {
        const int count = rope_min(step, columns.to - cell),
                  bytes = rope_aim_past(pass, cell, count);
        const float *const *angles = rope_key_angles(pass, cell, count);
        for (int head = 0; head < layout->heads; head++) {
            const ptrdiff_t first = (ptrdiff_t)head * rows;
            const rope_row_list keys = rope_keys_of(pass, head, cell, count);
            const rope_product job = {rope_queries_of(worker, head),
                                      layout->k_direct ? keys : rope_unpacked(pass, keys, angles),
                                      space->scores + first * ROPE_BLOCK_CELLS + cell,
                                      ROPE_BLOCK_CELLS,
                                      rows,
                                      1,
                                      &pass->ahead,
                                      bytes};
            layout->tile->scores(&job);
        }
    }
    for (int cell = columns.from; cell < columns.to; cell += step) {
        const int count = rope_min(step, columns.to - cell);
        const int bytes = rope_aim_past(pass, pass->block_cells + cell, count);
        for (int head = 0; head < layout->heads; head++) {
            const ptrdiff_t first = (ptrdiff_t)head * rows;
            const rope_row_list values = rope_values_of(pass, head, cell, count);
            if (cell == columns.from)
                rope_weigh(pass, first, pass->panel->rows, columns);
            rope_add_values(pass, space->scores + first * ROPE_BLOCK_CELLS + cell,
                            layout->v_direct && !pass->careful ? values
                                                               : rope_unpacked(pass, values, NULL),
                            first, rows, bytes);
        }
    }
}

/* Leaves one head's K transposed in the workspace's columns, and its V in the rows. */
static inline void rope_pack_block(const rope_pass *pass, int head, rope_columns columns,
                                   const float *const *angles) {
    const rope_worker *worker = pass->worker;
    for (int cell = columns.from; cell < columns.to; cell += ROPE_PAD) {
        const int width = rope_unpacked(pass, rope_keys_of(pass, head, cell, ROPE_PAD),
                                        angles ? angles + cell - columns.from : NULL)
                              .width;
        worker->helpers->transpose(worker->space.rows, worker->space.pitch, ROPE_PAD, width,
                                   worker->space.columns + cell);
    }
    const rope_row_list values =
        rope_values_of(pass, head, columns.from, columns.to - columns.from);
    worker->helpers->unpack(&values, worker->space.rows + columns.from * worker->space.pitch,
                            worker->space.pitch);
}

/* Some rows of a head against the packed block. They skip the columns that none of them sees. */
static inline void rope_attend_packed(rope_pass *pass, int head, int row, int rows, int bytes) {
    const rope_worker *worker = pass->worker;
    const rope_workspace *space = &worker->space;
    const rope_attention_plan *plan = worker->call.plan;
    const ptrdiff_t panel_rows = worker->layout.panel_rows, first = head * panel_rows + row;
    const int padded = rope_round_up(rows, worker->layout.tile->rows);
    uint64_t cells = pass->block.seen_by_all;
    for (int i = 0; cells != pass->block.seen_by_any && i < rows; i++)
        cells |= space->visible[first + i].cells;
    if (!cells)
        return;
    const rope_columns columns = rope_columns_of(cells);
    const int count = columns.to - columns.from, chains = rope_ceil_div(plan->k_width, ROPE_CHAIN);
    for (int i = 0; i < plan->k_width; i += ROPE_CHAIN) {
        const rope_row_list keys = {pass->columns,
                                    rope_bytes(ROPE_F32, i * ROPE_BLOCK_CELLS + columns.from),
                                    rope_min(plan->k_width - i, ROPE_CHAIN), count, ROPE_F32};
        const rope_product job = {rope_queries_of(worker, head) + i * panel_rows +
                                      (ptrdiff_t)row * ROPE_CHAIN,
                                  keys,
                                  space->scores + columns.from,
                                  ROPE_BLOCK_CELLS,
                                  padded,
                                  i == 0,
                                  &pass->ahead,
                                  rope_ceil_div(bytes, 2 * chains)};
        worker->layout.tile->scores(&job);
    }
    rope_weigh(pass, first, rows, columns);
    const rope_row_list values = {pass->rows + columns.from, 0, count, plan->v_width, ROPE_F32};
    rope_add_values(pass, space->scores + columns.from, values, first, padded,
                    rope_ceil_div(bytes, 2));
}

/* The first half of the work prefetches the next block's K, and the second its V. */
static inline void rope_attend_many_rows(rope_pass *pass, rope_columns columns) {
    const rope_attention_call *call = &pass->worker->call;
    const int tile_rows = pass->worker->layout.tile->rows, heads = pass->worker->layout.heads,
              rows = pass->panel->rows;
    const int least_turns = heads > 1 ? 1 : 2;
    const int step = rope_min(ROPE_TILES_AT_ONCE * tile_rows,
                              rope_round_up(rope_ceil_div(rows, least_turns), tile_rows));
    const int turns = heads * rope_ceil_div(rows, step), half = turns / 2,
              cells = pass->block_cells;
    const float *const *angles = rope_key_angles(pass, columns.from, columns.to - columns.from);
    int bytes = 0, turn = 0;
    for (int head = 0; head < heads; head++) {
        rope_pack_block(pass, head, columns, angles);
        for (int row = 0; row < rows; row += step, turn++) {
            if (turn == 0 || turn == half)
                bytes = rope_ceil_div(rope_aim(pass, turn ? &call->v : &call->k, cells, cells),
                                      turn < half ? half : turns - half);
            rope_attend_packed(pass, head, row, rope_min(step, rows - row), bytes);
        }
    }
}

static inline void rope_attend_span(rope_pass *pass, int64_t span, float *states) {
    const rope_attention_layout *layout = &pass->worker->layout;
    const int width = pass->worker->call.plan->v_width, rows = layout->heads * layout->panel_rows;
    const uint32_t no_maximum = ROPE_NO_MAXIMUM;
    pass->states = states;
    memset(states, 0, (size_t)(rows * rope_state_pitch(width)) * sizeof(float));
    for (int row = 0; row < rows; row++)
        memcpy(states + row * rope_state_pitch(width) + rope_state_maximum(width), &no_maximum,
               sizeof(float));
    const int64_t end = rope_limit(pass->panel->end_cell, 0, (span + 1) * layout->span);
    for (int64_t cell = span * layout->span; cell < end; cell += pass->block_cells) {
        if (!rope_open_block(pass->worker, pass->panel, cell, pass->block_cells, &pass->block))
            continue;
        pass->careful =
            !rope_values_are_finite(pass, pass->block.seen_by_any & ~pass->block.seen_by_all);
        if (layout->tile->many_rows)
            rope_attend_many_rows(pass, rope_columns_of(pass->block.seen_by_any));
        else
            rope_attend_few_rows(pass, rope_columns_of(pass->block.seen_by_any));
    }
}
