/* A block of cells for few query rows, which is bound by memory. The heads take turns, so that the
 * cache is read in address order, and if possible where it lies. */
#pragma once

#include "pass.h"

/* Few rows read the block's K, then its V, then the next block's K. Aims at what comes the
 * prefetch's distance after a place in that order, and gives each head's share of the bytes. */
static inline int rope_aim_past(rope_pass *pass, int place, int count) {
    const rope_worker *worker = pass->worker;
    const int cells = pass->block_cells;
    place += rope_min(worker->layout.prefetch, cells);
    const int in_values = place >= cells && place < 2 * cells;
    const int bytes = rope_aim(pass, in_values ? &worker->call.v : &worker->call.k,
                               place < cells ? place : place - cells, count);
    return rope_ceil_div(bytes, worker->layout.heads);
}

/* A tile that reads the cache where it lies takes all the heads in one call. */
static inline void rope_score_cells(rope_pass *pass, int cell, int count) {
    const rope_worker *worker = pass->worker;
    const rope_attention_layout *layout = &worker->layout;
    const float *const *angles = rope_key_angles(pass, cell, count);
    rope_product job = rope_product_of(pass, layout->panel_rows, ROPE_BLOCK_CELLS,
                                       rope_aim_past(pass, cell, count));
    job.heads = layout->k_direct ? layout->heads : 1;
    job.head_stride = worker->call.k.head.stride;
    for (int head = 0; head < layout->heads; head += job.heads) {
        job.left = rope_queries_of(worker, head);
        job.right = rope_keys_of(pass, head, cell, count);
        job.out = worker->space.scores + (ptrdiff_t)head * job.rows * ROPE_BLOCK_CELLS + cell;
        if (!layout->k_direct)
            rope_unpack(pass, &job.right, angles);
        layout->tile->scores(&job);
    }
}

/* The first cells go head by head, each after its softmax, so that prefetching does not pause. */
static inline void rope_add_cells(rope_pass *pass, rope_columns columns, int cell, int count) {
    const rope_worker *worker = pass->worker;
    const rope_attention_layout *layout = &worker->layout;
    const int direct = layout->v_direct && !pass->careful, is_first = cell == columns.from;
    rope_product job =
        rope_product_of(pass, layout->panel_rows, rope_state_pitch(worker->call.plan->v_width),
                        rope_aim_past(pass, pass->block_cells + cell, count));
    job.heads = direct && !is_first ? layout->heads : 1;
    job.head_stride = worker->call.v.head.stride;
    for (int head = 0; head < layout->heads; head += job.heads) {
        const ptrdiff_t first = (ptrdiff_t)head * job.rows;
        job.left = worker->space.scores + first * ROPE_BLOCK_CELLS + cell;
        job.right = rope_values_of(pass, head, cell, count);
        job.out = pass->states + first * job.out_pitch;
        if (is_first)
            rope_weigh(pass, first, pass->panel->rows, columns);
        if (!direct)
            rope_unpack(pass, &job.right, NULL);
        rope_add_values(pass, &job);
    }
}

static inline void rope_attend_few_rows(rope_pass *pass, rope_columns columns) {
    const int step = pass->worker->layout.key_block;
    for (int cell = columns.from; cell < columns.to; cell += step)
        rope_score_cells(pass, cell, rope_min(step, columns.to - cell));
    for (int cell = columns.from; cell < columns.to; cell += step)
        rope_add_cells(pass, columns, cell, rope_min(step, columns.to - cell));
}
