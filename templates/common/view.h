/* Where the rows of a tensor lie in memory, and whether any of them overlap. */
#pragma once

#include "exact.h"
#include "intrinsics.h"
#include "rows.h"

typedef struct rope_shape {
    int64_t tokens;
    int heads, batch, width;
} rope_shape;

typedef struct rope_dimension {
    int64_t count;
    ptrdiff_t stride; /* bytes */
} rope_dimension;

typedef struct rope_view {
    uintptr_t first; /* the address of row 0 */
    ptrdiff_t row_bytes;
    rope_dimension head, token, batch;
} rope_view;

/* Spells out the strides that are 0. */
ROPE_INLINE rope_view rope_view_of(const void *data, rope_dtype dtype, rope_shape shape,
                                   rope_order order, rope_strides given) {
    const ptrdiff_t row = rope_bytes(dtype, shape.width);
    ptrdiff_t head, token, batch;
    if (order == ROPE_BHSD) {
        token = given.token ? rope_bytes(dtype, given.token) : row;
        head = given.head ? rope_bytes(dtype, given.head) : token * shape.tokens;
        batch = given.batch ? rope_bytes(dtype, given.batch) : head * shape.heads;
    } else {
        head = given.head ? rope_bytes(dtype, given.head) : row;
        token = given.token ? rope_bytes(dtype, given.token) : head * shape.heads;
        batch = given.batch ? rope_bytes(dtype, given.batch) : token * shape.tokens;
    }
    const rope_view view = {
        (uintptr_t)data, row, {shape.heads, head}, {shape.tokens, token}, {shape.batch, batch}};
    return view;
}

/* Bytes from row 0 to another. */
static inline ptrdiff_t rope_row_offset(const rope_view *view, int sequence, int64_t token,
                                        int64_t head) {
    return sequence * view->batch.stride + token * view->token.stride + head * view->head.stride;
}

/* Whether two views of one shape name the very same rows, as in a call in place. */
static inline int rope_same_rows(const rope_view *a, const rope_view *b) {
    return a->first == b->first && a->row_bytes == b->row_bytes &&
           (a->head.count == 1 || a->head.stride == b->head.stride) &&
           (a->token.count == 1 || a->token.stride == b->token.stride) &&
           (a->batch.count == 1 || a->batch.stride == b->batch.stride);
}

static inline ptrdiff_t rope_abs(ptrdiff_t x) { return x < 0 ? -x : x; }

/* From the first row along a dimension to the last. */
static inline ptrdiff_t rope_reach(rope_dimension along) {
    return (ptrdiff_t)(along.count - 1) * along.stride;
}

/* The addresses from the lowest byte of any row to just past the highest. */
typedef struct rope_span {
    uintptr_t low, high;
} rope_span;

static inline rope_span rope_span_of(const rope_view *view) {
    const ptrdiff_t head = rope_reach(view->head), token = rope_reach(view->token),
                    batch = rope_reach(view->batch);
    const ptrdiff_t length = rope_abs(head) + rope_abs(token) + rope_abs(batch);
    const ptrdiff_t before = (length - head - token - batch) / 2; /* the negative reaches */
    const uintptr_t low = view->first - (uintptr_t)before;
    const rope_span span = {low, low + (uintptr_t)(length + view->row_bytes)};
    return span;
}

static inline int rope_is_dense(rope_strides given) {
    return !(given.token | given.head | given.batch);
}

/* The same, but quicker if the caller gave no strides. */
ROPE_INLINE rope_span rope_span_given(const rope_view *view, rope_strides given) {
    if (!rope_is_dense(given))
        return rope_span_of(view);
    const int64_t rows = view->head.count * view->token.count * view->batch.count;
    const rope_span span = {view->first, view->first + (uintptr_t)(rows * view->row_bytes)};
    return span;
}

static inline int rope_spans_meet(rope_span a, rope_span b) {
    return a.low < b.high && b.low < a.high;
}

/* Lists the dimensions that have several rows, with positive strides and the shortest first. */
static inline int rope_sort_dimensions(const rope_view *view, rope_dimension sorted[3]) {
    const rope_dimension all[3] = {view->head, view->token, view->batch};
    int count = 0;
    for (int i = 0; i < 3; i++) {
        if (all[i].count == 1)
            continue;
        const rope_dimension next = {all[i].count, rope_abs(all[i].stride)};
        int place = count++;
        for (; place > 0 && sorted[place - 1].stride > next.stride; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = next;
    }
    return count;
}

/* Tries every difference of two rows' heads and sequences against the nearest tokens. */
static ROPE_NOINLINE int rope_any_rows_overlap(const rope_view *view) {
    const ptrdiff_t step = rope_abs(view->token.stride), last = view->token.count - 1;
    for (ptrdiff_t batch = 0; batch < view->batch.count; batch++)
        for (ptrdiff_t head = batch ? 1 - view->head.count : 1; head < view->head.count; head++) {
            const ptrdiff_t apart = rope_abs(batch * view->batch.stride + head * view->head.stride);
            const ptrdiff_t below = last && apart / step < last ? apart / step : last;
            const ptrdiff_t rest = apart - below * step;
            if (rest < view->row_bytes || (below < last && step - rest < view->row_bytes))
                return 1;
        }
    return 0;
}

/* Whether two rows of one view share a byte. */
static ROPE_NOINLINE int rope_overlaps_itself(const rope_view *view) {
    rope_dimension sorted[3];
    const int count = rope_sort_dimensions(view, sorted);
    ptrdiff_t inner = view->row_bytes; /* the bytes that the shorter strides span */
    for (int i = 0; i < count; inner += rope_reach(sorted[i++]))
        if (sorted[i].stride < inner) /* the dimensions are not nested, which is seldom meant */
            return i == 0 || rope_any_rows_overlap(view);
    return 0;
}

/* Whether the row that starts nearest below the end of a range reaches into that range. */
static inline int rope_view_holds(const rope_view *view, uintptr_t first, ptrdiff_t bytes) {
    rope_dimension sorted[3];
    ptrdiff_t offset = (ptrdiff_t)(first - rope_span_of(view).low) + bytes - 1;
    for (int i = rope_sort_dimensions(view, sorted); i-- > 0;)
        if (sorted[i].stride && offset >= sorted[i].stride) {
            const ptrdiff_t steps = offset / sorted[i].stride;
            offset -= sorted[i].stride * (steps < sorted[i].count ? steps : sorted[i].count - 1);
        }
    return offset >= 0 && offset < view->row_bytes + bytes - 1;
}

/* Q and K may lie between each other's rows, as in a fused projection. Where they go in step, the
 * first token shows any overlap; otherwise the first row of each token is tried. */
static ROPE_NOINLINE int rope_interleaved_views_overlap(const rope_view *a, const rope_view *b) {
    const int64_t tokens = a->token.stride == b->token.stride ? 1 : b->token.count;
    for (int64_t token = 0; token < tokens; token++)
        if (rope_view_holds(a, b->first + (uintptr_t)(token * b->token.stride), b->row_bytes))
            return 1;
    return rope_view_holds(b, a->first, a->row_bytes);
}

/* Never true of views that share no byte. It may miss an overlap among later heads. */
static inline int rope_overlap_within(const rope_view *a, rope_span a_span, const rope_view *b,
                                      rope_span b_span) {
    return rope_spans_meet(a_span, b_span) && rope_interleaved_views_overlap(a, b);
}

static inline int rope_views_overlap(const rope_view *a, const rope_view *b) {
    return rope_overlap_within(a, rope_span_of(a), b, rope_span_of(b));
}
