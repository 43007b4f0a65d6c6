/* A block of cells for many query rows, which is bound by arithmetic. K and V are packed once, and
 * both products are then matrix products. */
#pragma once

#include "pass.h"

#define ROPE_TILES_AT_ONCE 8 /* many rows: their scores and states stay in the nearest cache */

/* Leaves one head's K transposed in the workspace's columns, and its V in the rows. */
static inline void rope_pack_block(const rope_pass *pass, int head, rope_columns columns,
                                   const float *const *angles) {
    const rope_worker *worker = pass->worker;
    for (int cell = columns.from; cell < columns.to; cell += ROPE_PAD) {
        rope_row_list keys = rope_keys_of(pass, head, cell, ROPE_PAD);
        rope_unpack(pass, &keys, angles ? angles + cell - columns.from : NULL);
        worker->helpers->transpose(worker->space.rows, worker->space.pitch, ROPE_PAD, keys.width,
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
    rope_product job =
        rope_product_of(pass, padded, ROPE_BLOCK_CELLS, rope_ceil_div(bytes, 2 * chains));
    job.out = space->scores + columns.from;
    job.right.rows = pass->columns, job.right.width = count;
    for (int i = 0; i < plan->k_width; i += ROPE_CHAIN) {
        job.left = rope_queries_of(worker, head) + i * panel_rows + (ptrdiff_t)row * ROPE_CHAIN;
        job.right.offset = rope_bytes(ROPE_F32, i * ROPE_BLOCK_CELLS + columns.from);
        job.right.count = rope_min(plan->k_width - i, ROPE_CHAIN);
        job.overwrite = i == 0;
        worker->layout.tile->scores(&job);
    }
    rope_weigh(pass, first, rows, columns);

    job = rope_product_of(pass, padded, rope_state_pitch(plan->v_width), rope_ceil_div(bytes, 2));
    job.left = space->scores + columns.from;
    job.right.rows = pass->rows + columns.from, job.right.count = count,
    job.right.width = plan->v_width;
    job.out = pass->states + first * job.out_pitch;
    rope_add_values(pass, &job);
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
