/* Which cells of a block each row of a panel sees, and where they lie. A set of cells is a word
 * with a bit for each. */
#pragma once

#include "scratch.h"

typedef struct rope_cell_block {
    int64_t first;
    int count; /* that the call has, up to ROPE_BLOCK_CELLS */
    int open;  /* every row sees them all, with no bias, and the workspace's `visible` is not set */
    uint64_t seen_by_any, seen_by_all;
    /* Rows of the panel's first head. A cell that nobody sees is not read: another stands in. */
    const char *k[ROPE_BLOCK_CELLS], *v[ROPE_BLOCK_CELLS];
} rope_cell_block;

static inline uint64_t rope_cells_before(int64_t end) {
    return end <= 0 ? 0 : end >= ROPE_BLOCK_CELLS ? UINT64_MAX : (UINT64_C(1) << end) - 1;
}

static inline int rope_has_cell(uint64_t cells, int cell) { return (int)(cells >> cell & 1); }

/* The whole runs of 16 from the first cell of a set to its last. The set is not empty. */
typedef struct rope_columns {
    int from, to;
} rope_columns;

static inline rope_columns rope_columns_of(uint64_t cells) {
    rope_columns columns = {0, ROPE_BLOCK_CELLS};
    while (!(cells & rope_cells_before(columns.from + ROPE_PAD)))
        columns.from += ROPE_PAD;
    while (!(cells >> (columns.to - ROPE_PAD)))
        columns.to -= ROPE_PAD;
    return columns;
}

/* Sets `cells` and `bias` from `count` values of a mask. In most blocks they are all the same. */
static inline void rope_read_mask(const char *values, rope_mask_type type, int count,
                                  rope_visibility *visible) {
    const ptrdiff_t bytes = rope_mask_bytes(type);
    const int distinct = memcmp(values, values + bytes, (size_t)((count - 1) * bytes)) ? count : 1;
    uint64_t cells = 0;
    uint32_t biases = 0;
    for (int i = 0; i < distinct; i++) {
        uint32_t bits = 0;
        uint16_t half = 0;
        if (type == ROPE_MASK_F32)
            memcpy(&bits, values + i * bytes, sizeof bits);
        else if (type == ROPE_MASK_F16)
            memcpy(&half, values + i * bytes, sizeof half);
        const int hides =
            type == ROPE_MASK_BOOL ? !values[i] : half == 0xfc00 || bits >= 0xfe967699U; /* -1e38 */
        cells |= (uint64_t)!hides << i;
        biases |= hides ? 0 : bits | half;
    }
    visible->cells = distinct == 1 && cells ? UINT64_MAX : cells;
    visible->bias = biases ? values : NULL;
}

/* The cells that are not padding. */
static inline uint64_t rope_listed_cells(const rope_attention_args *args, int sequence,
                                         const rope_cell_block *block) {
    uint64_t cells = rope_cells_before(block->count);
    for (int i = 0; args->rows && i < block->count; i++)
        if (rope_cache_row(args, sequence, block->first + i) < 0)
            cells ^= UINT64_C(1) << i;
    return cells;
}

/* What causality, the window and the mask leave to one token in one query head. */
static inline rope_visibility rope_token_visibility(const rope_attention_call *call,
                                                    const rope_cell_block *block, int sequence,
                                                    int64_t token, int head) {
    const rope_attention_args *args = call->args;
    rope_visibility visible = {UINT64_MAX, NULL, (float)ROPE_LOG2_E, 0,
                               (uint32_t)(block->first - rope_own_cell(args, token))};
    if (args->mask.data) {
        const char *row =
            rope_row_at(args->mask.data, &call->mask, sequence % (int)call->mask.batch.count, token,
                        head % (int)call->mask.head.count);
        const ptrdiff_t bytes = rope_mask_bytes(args->mask.type);
        row += block->first * bytes;
        rope_prefetch_row((uintptr_t)row + (uintptr_t)(ROPE_BLOCK_CELLS * bytes),
                          ROPE_BLOCK_CELLS * bytes);
        rope_read_mask(row, args->mask.type, block->count, &visible);
    }
    visible.cells &= rope_cells_before(rope_end_visible(call, token) - block->first) &
                     ~rope_cells_before(rope_first_visible(call, token) - block->first);
    return visible;
}

static inline void rope_see_rows(const rope_worker *worker, const rope_panel *panel,
                                 rope_cell_block *block, uint64_t listed) {
    const rope_attention_call *call = &worker->call;
    const rope_attention_args *args = call->args;
    const int group = call->plan->group,
              heads_differ = args->mask.data && call->mask.head.count > 1;
    int64_t token = panel->row / group;
    int member = (int)(panel->row % group);
    rope_visibility shared = {0, NULL, 0, 0, 0};
    block->seen_by_any = 0;
    for (int row = 0; row < panel->rows; row++) {
        for (int head = 0; head < worker->layout.heads; head++) {
            const int q_head = (panel->head + head) * group + member;
            if (heads_differ || (!head && (!row || !member)))
                shared = rope_token_visibility(call, block, panel->sequence, token, q_head);
            rope_visibility *visible =
                &worker->space.visible[head * worker->layout.panel_rows + row];
            *visible = shared;
            visible->cells &= listed;
            if (args->slopes)
                *(args->slopes_scale_mask ? &visible->bias_factor : &visible->slope) =
                    (float)rope_mul(args->slopes[q_head], ROPE_LOG2_E);
            block->seen_by_any |= visible->cells;
            block->seen_by_all &= visible->cells;
        }
        if (++member == group)
            member = 0, token++;
    }
}

/* Whether any row of the panel sees any of `count` cells. */
static inline int rope_open_block(const rope_worker *worker, const rope_panel *panel, int64_t first,
                                  int count, rope_cell_block *block) {
    const rope_attention_call *call = &worker->call;
    const rope_attention_args *args = call->args;
    const int group = call->plan->group;
    block->first = first;
    block->count = (int)rope_limit(args->keys - first, 0, count);
    const uint64_t listed = rope_listed_cells(args, panel->sequence, block);
    block->seen_by_any = block->seen_by_all = listed;
    block->open = !args->mask.data && !args->slopes && listed == rope_cells_before(count) &&
                  first >= rope_first_visible(call, (panel->row + panel->rows - 1) / group) &&
                  first + count <= rope_end_visible(call, panel->row / group);
    if (!block->open)
        rope_see_rows(worker, panel, block, listed);
    if (!block->seen_by_any)
        return 0;
    int stand_in = 0;
    while (!rope_has_cell(block->seen_by_any, stand_in))
        stand_in++;
    const char *k = rope_row_at(args->k, &call->k, panel->sequence, 0, panel->head);
    const char *v = rope_row_at(args->v, &call->v, panel->sequence, 0, panel->head);
    for (int i = 0; i < count; i++) {
        const int64_t row = rope_cache_row(
            args, panel->sequence, first + (rope_has_cell(block->seen_by_any, i) ? i : stand_in));
        block->k[i] = k + row * call->k.token.stride;
        block->v[i] = v + row * call->v.token.stride;
    }
    return 1;
}
