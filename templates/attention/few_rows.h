/* A block of cells for few query rows, which is bound by memory. The heads take turns, so that the
 * cache is read in address order, and if possible where it lies. */
#pragma once

#include "pass.h"

/* Few rows read the block's K, then its V, then the next block's K. Aims at what comes the
 * prefetch's distance after a place in that order, and gives each head's share of the bytes. */
static inline int rope_aim_past(rope_pass *pass, int place, int count) {
    const rope_worker *worker = pass->worker;
    const int cells = pass->block_cells;
    place += rope_min(rope_round_up(worker->layout.kernel->schedule[ROPE_AXIS_PREFETCH],
                                    worker->layout.key_block),
                      cells);
    const int in_values = place >= cells && place < 2 * cells;
    const int bytes = rope_aim(pass, in_values ? &worker->call.v : &worker->call.k,
                               place < cells ? place : place - cells, count);
    return rope_ceil_div(bytes, worker->layout.heads);
}

static inline void rope_attend_few_rows(rope_pass *pass, rope_columns columns) {
    const rope_worker *worker = pass->worker;
    const rope_attention_layout *layout = &worker->layout;
    const rope_workspace *space = &worker->space;
    const int step = layout->key_block, rows = layout->panel_rows;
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
