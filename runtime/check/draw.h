/* Draws the parts of a trial's call at random, and lays them out between guard pages. */
#pragma once

#include "check/gate.h"
#include "common/view.h"

/* True once in `odds`, and never in an ordinary call. */
bool draw_option(const trial *one, int odds);

/* An arena buffer, at the end of its pages in every other trial. */
void *draw_buffer(const trial *one, const char *name, size_t bytes);

typedef struct {
    char *data;
    rope_dtype dtype;
    rope_view rows;
    rope_strides stated; /* what the call must say: 0 wherever the default is right */
} drawn_tensor;

/* Gaps between its rows keep their poison. */
drawn_tensor draw_tensor(const trial *one, const char *name, rope_dtype dtype, rope_shape shape,
                         rope_order order);

/* With none left to its default. */
rope_strides tensor_strides(const drawn_tensor *of);

/* Now and then makes the tokens or the heads run backwards through memory. */
void draw_reversal(const trial *one, drawn_tensor *tensor);

static inline char *tensor_row(const drawn_tensor *of, int sequence, int64_t token, int head) {
    return of->data + rope_row_offset(&of->rows, sequence, token, head);
}

/* Finite values of any type, from -size to size. */
void draw_elements(uint64_t *random, char *row, rope_dtype dtype, int count, double size);

/* Ordinary values of many sizes, with some zeros, f16 subnormals and NaNs among them. */
void draw_values(const trial *one, const drawn_tensor *tensor);

typedef enum { STYLE_ANY, STYLE_DELTAS, STYLE_IN_TABLE } position_style;

typedef struct {
    int batch, tokens;
    int axes; /* the most that a token may have */
    position_style style;
    int32_t lowest, highest;
} position_request;

/* The fields of a call, one of whose ways to give positions is chosen. */
typedef struct {
    const int64_t *all; /* [axis, sequence, token], with nothing left out */
    const int32_t *positions;
    const int64_t *positions64;
    int64_t start;
    bool shared;
    ptrdiff_t axis_stride;
} drawn_positions;

drawn_positions draw_positions(const trial *one, position_request request);

/* The same numbers in 32 bits. */
const int32_t *narrow_list(const int64_t *wide, int count);
