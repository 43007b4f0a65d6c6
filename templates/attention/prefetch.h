/* Asks for the rows of some cells of the cache, a few lines at a time and in address order. The
 * tiles call it as they go, so that loads from RAM overlap their arithmetic. */
#pragma once

#include "../common/intrinsics.h"

#define ROPE_LINE_BYTES 64

/* Each cell has `pieces` runs of `piece_bytes`. */
typedef struct rope_prefetcher {
    uintptr_t at, stop; /* what is left of the current piece */
    uintptr_t base;
    const int32_t *rows; /* as in the call's arguments */
    int64_t cell, end_cell;
    ptrdiff_t row_stride, piece_stride, piece_bytes;
    int piece, pieces;
} rope_prefetcher;

static inline void rope_next_piece(rope_prefetcher *ahead) {
    const int64_t row = ahead->rows ? ahead->rows[ahead->cell] : ahead->cell;
    const uintptr_t start =
        ahead->base + (uintptr_t)(row * ahead->row_stride + ahead->piece * ahead->piece_stride);
    ahead->at = start - start % ROPE_LINE_BYTES;
    ahead->stop = row < 0 ? ahead->at : start + (uintptr_t)ahead->piece_bytes;
    if (++ahead->piece == ahead->pieces)
        ahead->piece = 0, ahead->cell++;
}

ROPE_INLINE void rope_prefetch_lines(rope_prefetcher *ahead, int lines) {
    uintptr_t at = ahead->at;
    for (; lines > 0; lines--, at += ROPE_LINE_BYTES) {
        if (at >= ahead->stop) {
            if (ahead->cell >= ahead->end_cell)
                break;
            rope_next_piece(ahead);
            at = ahead->at;
        }
        ROPE_PREFETCH(at, 0);
    }
    ahead->at = at;
}

static inline int rope_ceil_div(int count, int divisor) { return (count + divisor - 1) / divisor; }
