#include "check/draw.h"

#include "base/memory.h"
#include "base/random.h"
#include "check/arena.h"
#include "check/element.h"

#include <math.h>

bool draw_option(const trial *one, int odds) {
    return !one->size && random_one_in(one->random, odds);
}

void *draw_buffer(const trial *one, const char *name, size_t bytes) {
    return arena_take(name, bytes, one->number % 2);
}

drawn_tensor draw_tensor(const trial *one, const char *name, rope_dtype dtype, rope_shape shape,
                         rope_order order) {
    const bool by_head = order == ROPE_BHSD;
    const ptrdiff_t block = element_block(dtype);
    const ptrdiff_t row_gap = draw_option(one, 2) ? (1 + random_below(one->random, 5)) * block : 0;
    const ptrdiff_t outer_gap = draw_option(one, 2) ? 3 * block : 0,
                    batch_gap = draw_option(one, 2) ? 7 * block : 0;
    const ptrdiff_t inner = shape.width + row_gap;
    const ptrdiff_t outer = inner * (by_head ? shape.tokens : shape.heads) + outer_gap;
    const ptrdiff_t batch = outer * (by_head ? shape.heads : shape.tokens) + batch_gap;
    const ptrdiff_t token = by_head ? inner : outer, head = by_head ? outer : inner;
    drawn_tensor made = {.dtype = dtype,
                         .rows = {.row_bytes = rope_bytes(dtype, shape.width),
                                  .head = {shape.heads, rope_bytes(dtype, head)},
                                  .token = {shape.tokens, rope_bytes(dtype, token)},
                                  .batch = {shape.batch, rope_bytes(dtype, batch)}},
                         .stated = {.token = (by_head ? row_gap : outer_gap) ? token : 0,
                                    .head = (by_head ? outer_gap : row_gap) ? head : 0,
                                    .batch = batch_gap ? batch : 0}};

    const ptrdiff_t skew = rope_bytes(dtype, draw_option(one, 2) * block); /* off alignment */
    const ptrdiff_t last_row =
        rope_row_offset(&made.rows, shape.batch - 1, shape.tokens - 1, shape.heads - 1);
    made.data = draw_buffer(one, name, skew + last_row + made.rows.row_bytes);
    made.data += one->number % 2 ? 0 : skew;
    return made;
}

rope_strides tensor_strides(const drawn_tensor *of) {
    const ptrdiff_t block = element_block(of->dtype), bytes = rope_bytes(of->dtype, block);
    return (rope_strides){of->rows.token.stride / bytes * block,
                          of->rows.head.stride / bytes * block,
                          of->rows.batch.stride / bytes * block};
}

void draw_reversal(const trial *one, drawn_tensor *tensor) {
    if (!draw_option(one, 6))
        return;
    rope_view *rows = &tensor->rows;
    rope_dimension *reversed = random_one_in(one->random, 2) ? &rows->token : &rows->head;
    tensor->data += rope_reach(*reversed);
    reversed->stride = -reversed->stride;
    tensor->stated = tensor_strides(tensor);
}

void draw_elements(uint64_t *random, char *row, rope_dtype dtype, int count, double size) {
    const int block = element_block(dtype);
    const ptrdiff_t bytes = rope_bytes(dtype, block);
    const double levels = dtype == ROPE_Q8_0 ? 128 : 8;
    for (int i = 0; i < count; i += block, row += bytes) {
        const double value = random_signed(random);
        if (block == 1) {
            element_set(row, 0, dtype, value * size);
            continue;
        }
        element_set(row, 0, ROPE_F16, (copysign(0.75, value) + value / 4) * size / levels);
        for (ptrdiff_t byte = sizeof(uint16_t); byte < bytes; byte++)
            row[byte] = (char)random_bits(random);
    }
}

static void draw_row(const trial *one, char *row, rope_dtype dtype, int width, bool odd_values) {
    const double size = ldexp(1, 3 - random_below(one->random, odd_values ? 20 : 5));
    for (int i = 0; i < width; i++) {
        const double value = random_signed(one->random) * size;
        const bool zero = odd_values && random_one_in(one->random, 8);
        const bool stays_nan = odd_values && random_one_in(one->random, 4 * width);
        if (!stays_nan)
            element_set(row, i, dtype, zero ? 0 * value : value);
    }
}

void draw_values(const trial *one, const drawn_tensor *tensor) {
    const rope_view *rows = &tensor->rows;
    const int width = (int)(rows->row_bytes / rope_bytes(tensor->dtype, 1));
    const bool odd_values = draw_option(one, 4);
    for (int sequence = 0; sequence < rows->batch.count; sequence++)
        for (int token = 0; token < rows->token.count; token++)
            for (int head = 0; head < rows->head.count; head++)
                draw_row(one, tensor_row(tensor, sequence, token, head), tensor->dtype, width,
                         odd_values);
}

typedef enum { NEAR, COUNTING, SCATTERED, LONG, EXTREME, ANY_BITS, DELTAS, IN_TABLE } pattern;

static int64_t next_position(const trial *one, pattern chosen, int64_t previous, int32_t highest) {
    static const int32_t extremes[] = {
        0,      1,         -1,       256,     257,           4095,
        104000, 131071,    1048575,  1 << 24, (1 << 24) + 1, -(1 << 24),
        15962,  INT32_MAX, INT32_MIN};
    switch (chosen) {
    case SCATTERED:
        return random_below(one->random, 100) - 30;
    case LONG:
        return random_below(one->random, 1 << 25) - (1 << 24);
    case EXTREME:
        return extremes[random_below(one->random, COUNT_OF(extremes))];
    case ANY_BITS:
        return (int32_t)random_bits(one->random);
    case DELTAS:
        return random_one_in(one->random, 2) ? previous : -1000 * random_below(one->random, 3);
    case IN_TABLE:
        return random_one_in(one->random, 3) ? random_below(one->random, highest + 1)
                                             : previous + 1;
    default:
        return previous + 1;
    }
}

static int64_t within(int64_t position, position_request request) {
    const int64_t raised = position < request.lowest ? -(position + 1) : position;
    return raised > request.highest ? raised % ((int64_t)request.highest + 1) : raised;
}

static pattern choose_pattern(const trial *one, position_request request, int64_t start) {
    const pattern usual = (pattern)(one->number % DELTAS);
    if (request.style == STYLE_IN_TABLE)
        return IN_TABLE;
    if (request.style == STYLE_DELTAS && usual != ANY_BITS)
        return DELTAS;
    return usual == COUNTING && start + request.tokens > request.highest ? NEAR : usual;
}

const int32_t *narrow_list(const int64_t *wide, int count) {
    int32_t *narrow = arena_take("a list of indices", count * sizeof *narrow, true);
    for (int i = 0; i < count; i++)
        narrow[i] = (int32_t)wide[i];
    return narrow;
}

drawn_positions draw_positions(const trial *one, position_request request) {
    const int listed = request.batch * request.tokens;
    const int64_t start = random_below(one->random, 40);
    const pattern chosen = choose_pattern(one, request, start);
    const bool has_axes =
        request.axes > 1 && chosen != COUNTING && chosen != IN_TABLE && draw_option(one, 2);
    int64_t *all = arena_take("the positions", sizeof *all * request.axes * listed, true);
    drawn_positions made = {all, NULL, NULL, start, draw_option(one, 3), has_axes ? listed : 0};

    int64_t position = start - 1;
    for (int i = 0; i < request.axes * listed; i++) {
        all[i] = position = within(next_position(one, chosen, position, request.highest), request);
        if (i >= listed && !has_axes)
            all[i] = all[i - listed];
        else if (i % listed >= request.tokens && (made.shared || chosen == COUNTING))
            all[i] = all[i - request.tokens];
    }
    if (chosen != COUNTING && draw_option(one, 3))
        made.positions64 = all;
    else if (chosen != COUNTING)
        made.positions = narrow_list(all, has_axes ? request.axes * listed : listed);
    return made;
}
