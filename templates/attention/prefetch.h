/* Goes through the rows of some cells of the cache in address order. The tiles ask for them a few
 * lines at a time as they go, so that loads from RAM overlap the arithmetic. */
#pragma once

#include "../common/intrinsics.h"

#define ROPE_LINE_BYTES 64
#define ROPE_PAGE_BYTES 4096

/* Each cell has `pieces` runs of `piece_bytes`. */
typedef struct rope_prefetcher {
    uintptr_t at, stop; /* what is left of the current piece */
    uintptr_t base;
    const int32_t *rows; /* as in the call's arguments */
    int64_t cell, end_cell;
    ptrdiff_t row_stride, piece_stride, piece_bytes;
    int piece, pieces;
} rope_prefetcher;

static inline int rope_ceil_div(int count, int divisor) { return (count + divisor - 1) / divisor; }

/* How many cells, from the next one on, make one piece. */
static inline int64_t rope_adjoining_cells(const rope_prefetcher *ahead, int64_t row) {
    const int64_t left = ahead->end_cell - ahead->cell;
    int64_t cells = 1;
    if (row < 0 || ahead->pieces > 1 || ahead->piece_bytes != ahead->row_stride)
        return 1;
    while (ahead->rows && cells < left && ahead->rows[ahead->cell + cells] == row + cells)
        cells++;
    return ahead->rows ? cells : left;
}

static inline void rope_next_piece(rope_prefetcher *ahead) {
    const int64_t row = ahead->rows ? ahead->rows[ahead->cell] : ahead->cell;
    const uintptr_t start =
        ahead->base + (uintptr_t)(row * ahead->row_stride + ahead->piece * ahead->piece_stride);
    const int64_t cells = rope_adjoining_cells(ahead, row);
    const uintptr_t end = start + (uintptr_t)(cells * ahead->piece_bytes) + ROPE_LINE_BYTES - 1;
    ahead->at = start - start % ROPE_LINE_BYTES;
    ahead->stop = row < 0 ? ahead->at : end - end % ROPE_LINE_BYTES;
    if (++ahead->piece == ahead->pieces)
        ahead->piece = 0, ahead->cell += cells;
}

ROPE_INLINE void rope_prefetch_until(rope_prefetcher *ahead, uintptr_t end) {
    for (uintptr_t line = ahead->at; line < end; line += ROPE_LINE_BYTES)
        ROPE_PREFETCH_FAR(line);
    ahead->at = end;
}

static ROPE_NOINLINE void rope_prefetch_pieces(rope_prefetcher *ahead, uintptr_t bytes) {
    while (ahead->at + bytes > ahead->stop && ahead->cell < ahead->end_cell) {
        bytes -= ahead->stop - ahead->at;
        rope_prefetch_until(ahead, ahead->stop);
        rope_next_piece(ahead);
    }
    rope_prefetch_until(ahead, ahead->at + bytes < ahead->stop ? ahead->at + bytes : ahead->stop);
}

/* The next `bytes`, which are whole lines. No line is asked for twice, because a second request
 * waits for the first and holds up the core. */
ROPE_INLINE void rope_prefetch_next(rope_prefetcher *ahead, uintptr_t bytes) {
    if (ahead->at + bytes <= ahead->stop)
        rope_prefetch_until(ahead, ahead->at + bytes);
    else if (ahead->at < ahead->stop || ahead->cell < ahead->end_cell)
        rope_prefetch_pieces(ahead, bytes);
}

/* One of several equal shares of some bytes, in whole lines. */
ROPE_INLINE uintptr_t rope_share_of_lines(int bytes, int shares) {
    return (uintptr_t)rope_ceil_div(bytes, shares * ROPE_LINE_BYTES) * ROPE_LINE_BYTES;
}

/* Asks for the last line of each page of a piece, so that misses in the TLB overlap. */
static inline void rope_touch_pages(const rope_prefetcher *ahead) {
    for (uintptr_t line = ahead->at | (ROPE_PAGE_BYTES - ROPE_LINE_BYTES); line < ahead->stop;
         line += ROPE_PAGE_BYTES)
        ROPE_PREFETCH_FAR(line);
}

/* For what is read apart from the cache. `row` is an address, which may lie outside any buffer. */
static inline void rope_prefetch_row(uintptr_t row, ptrdiff_t bytes) {
    for (ptrdiff_t line = 0; line < bytes; line += ROPE_LINE_BYTES)
        ROPE_PREFETCH_FAR(row + (uintptr_t)line);
}
