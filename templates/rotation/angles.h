/* Finds the cosines and sines for a call's next tokens: in a table, or by computing them. */
#pragma once

#include "call.h"

#define ROPE_MAX_BLOCK (ROPE_ANGLE_FLOATS / (2 * ROPE_PAD))
/* Kernels prefetch a table this far ahead. The rows before would miss one line at a time. */
#define ROPE_ROWS_AHEAD 2
#define ROPE_LEAST_RUN 12 /* of positions in a row that repay the wait for a table's first row */

typedef struct rope_angles {
    const float *cos, *sin; /* NULL: these tokens do not rotate */
    ptrdiff_t stride;
    ptrdiff_t ahead; /* bytes to the rows of a table that are worth prefetching, or 0 */
    int tokens;
    int buffer_holds_delta; /* a shift's last angles are still in the buffer */
    float *buffer;
    const rope_kernel *kernel; /* that of the first tensor, which decides how they are found */
    int32_t positions[ROPE_MAX_BLOCK * ROPE_MAX_AXES]; /* [token, axis] */
} rope_angles;

/* `buffer` has room for a block of tokens, and to align them. */
static inline void rope_open_angles(rope_angles *angles, const rope_kernel *kernel, float *buffer) {
    angles->kernel = kernel;
    angles->buffer = rope_align(buffer);
    angles->buffer_holds_delta = 0;
}

static inline void rope_point_at(rope_angles *angles, const float *rows, int pairs, int tokens) {
    angles->cos = rows;
    angles->sin = rows + rope_padded(pairs);
    angles->stride = 2 * (ptrdiff_t)rope_padded(pairs);
    angles->ahead = 0;
    angles->tokens = tokens;
}

static inline void rope_prefetch_rows(const void *cosines, const void *sines, ptrdiff_t bytes,
                                      ptrdiff_t stride, int first, int last) {
    for (ptrdiff_t row = first; row < last; row++)
        for (ptrdiff_t line = 0; line < bytes; line += 64) {
            ROPE_PREFETCH_READ(cosines, row * stride + line);
            ROPE_PREFETCH_READ(sines, row * stride + line);
        }
}

/* How many tokens from this one on, at most `limit`, have positions that rise by `step`. */
static inline int rope_run_length(const rope_call *call, int sequence, int64_t token, int limit,
                                  int step) {
    for (int axis = 0; axis < call->axes; axis++) {
        const int64_t first = rope_position(call->args, sequence, token, axis);
        int length = 1;
        while (length < limit && rope_position(call->args, sequence, token + length, axis) ==
                                     first + (int64_t)length * step)
            length++;
        limit = length;
    }
    return limit;
}

static inline void rope_compute_angles(const rope_call *call, rope_angles *angles, int tokens) {
    const rope_rotation *plan = call->plan;
    const rope_series *series = call->args->shift ? &plan->unit_series : &plan->series;
    rope_helpers_of(angles->kernel)
        ->angles(plan, series, plan->pairs, angles->positions, call->axes, tokens,
                 call->args->inverse, angles->buffer);
    rope_point_at(angles, angles->buffer, plan->pairs, tokens);
}

/* The plan's table from a position on, if the kernel wants it for a run of tokens; or NULL. The
 * first row is probably in RAM, so a short run gets none, unless the kernel won even the smallest
 * calls with a table. */
static inline const float *rope_own_rows(const rope_rotation *plan, const rope_kernel *kernel,
                                         int64_t position, int tokens) {
    if (!kernel->schedule[ROPE_AXIS_TABLED] || position < 0 ||
        position + tokens > plan->table_rows || (tokens < ROPE_LEAST_RUN && kernel->min_size > 1))
        return NULL;
    const ptrdiff_t padded = rope_padded(plan->pairs);
    const float *row = plan->table + position * 2 * padded;
    rope_prefetch_rows(row, row + padded, 4 * padded, 8 * padded, 0,
                       rope_min(tokens, ROPE_ROWS_AHEAD));
    return row;
}

/* A run of equal deltas shares one row of angles, which later runs use again. */
static inline void rope_shift_angles(const rope_call *call, rope_angles *angles, int sequence,
                                     int64_t token, int limit) {
    int32_t deltas[ROPE_MAX_AXES] = {0};
    int moves = 0;
    for (int axis = 0; axis < call->axes; axis++) {
        deltas[axis] = (int32_t)rope_position(call->args, sequence, token, axis);
        moves |= deltas[axis] != 0;
    }
    if (moves &&
        !(angles->buffer_holds_delta && !memcmp(angles->positions, deltas, sizeof deltas))) {
        memcpy(angles->positions, deltas, sizeof deltas);
        rope_compute_angles(call, angles, 1);
        angles->buffer_holds_delta = 1;
    }
    rope_point_at(angles, angles->buffer, call->plan->pairs,
                  rope_run_length(call, sequence, token, limit, 0));
    angles->stride = 0;
    if (!moves)
        angles->cos = NULL;
}

/* Bytes from one row of a caller's table to the next. */
static inline ptrdiff_t rope_table_stride(const rope_rotation *plan, const rope_table *table) {
    const ptrdiff_t dense = table->step == 2 ? plan->rotary_dim : plan->rotary_dim / 2;
    return rope_bytes(table->dtype, table->row_stride ? table->row_stride : dense);
}

/* Reads a caller's table where it lies if the kernels can, and through the buffer otherwise. bf16
 * kernels never read it directly: their rounding would turn some of its NaNs into zeros. */
static inline void rope_callers_angles(const rope_call *call, rope_angles *angles, int sequence,
                                       int64_t token, int limit) {
    const rope_rotation *plan = call->plan;
    const rope_args *args = call->args;
    const rope_table *table = args->table;
    const rope_dtype dtype = table->dtype ? table->dtype : ROPE_F32;
    const ptrdiff_t stride = rope_table_stride(plan, table);
    const int step = table->step ? table->step : 1;
    const int tokens = table->by_token ? limit : rope_run_length(call, sequence, token, limit, 1);
    const int64_t row = table->by_token ? rope_list_index(args, sequence, token)
                                        : rope_position(args, sequence, token, 0);
    const char *cosines = (const char *)table->cos + row * stride;
    const char *sines = (const char *)table->sin + row * stride;
    const ptrdiff_t bytes = rope_bytes(dtype, step * plan->pairs);
    rope_prefetch_rows(cosines, sines, bytes, stride, 0, rope_min(tokens, ROPE_ROWS_AHEAD));
    rope_point_at(angles, angles->buffer, plan->pairs, tokens);
    if (dtype == ROPE_F32 && step == 1 && !args->inverse && plan->dtype != ROPE_BF16) {
        angles->cos = (const float *)(const void *)cosines;
        angles->sin = (const float *)(const void *)sines;
        angles->stride = stride / (ptrdiff_t)sizeof(float);
        angles->ahead = ROPE_ROWS_AHEAD * stride;
        return;
    }
    const rope_helpers *helpers = rope_helpers_of(angles->kernel);
    rope_rows rows = rope_rows_of(angles->buffer, ROPE_F32, cosines, dtype, plan->pairs);
    rows.rows = tokens, rows.step = step;
    rows.src_stride = stride, rows.dst_stride = (ptrdiff_t)rope_angle_row_bytes(plan);
    helpers->convert(&rows);
    rows.src = sines, rows.dst += rows.dst_stride / 2;
    rows.scale = args->inverse ? -1.0F : 1.0F;
    helpers->convert(&rows);
    if (tokens == limit && token + tokens < args->tokens) /* the run probably goes on */
        rope_prefetch_rows(cosines, sines, bytes, stride, tokens, 2 * tokens);
}

/* Covers at least one and at most `remaining` tokens. */
static ROPE_NOINLINE void rope_next_angles(const rope_call *call, rope_angles *angles, int sequence,
                                           int64_t token, int remaining) {
    const rope_rotation *plan = call->plan;
    const rope_args *args = call->args;
    const int block = rope_min(angles->kernel->schedule[ROPE_AXIS_BLOCK], remaining);
    const int tokens = rope_min(block, plan->max_block); /* that fit the buffer */
    if (args->shift) {
        rope_shift_angles(call, angles, sequence, token, remaining);
        return;
    }
    if (args->table) {
        rope_callers_angles(call, angles, sequence, token, tokens);
        return;
    }
    const rope_kernel *kernel = angles->kernel;
    if (kernel->schedule[ROPE_AXIS_TABLED] && plan->table && call->axes == 1 && !args->inverse) {
        const int run = rope_run_length(call, sequence, token, block, 1);
        const float *rows =
            rope_own_rows(plan, kernel, rope_position(args, sequence, token, 0), run);
        if (rows) {
            rope_point_at(angles, rows, plan->pairs, run);
            angles->ahead = ROPE_ROWS_AHEAD * (ptrdiff_t)rope_angle_row_bytes(plan);
            return;
        }
    }
    for (int i = 0; i < tokens; i++)
        for (int axis = 0; axis < call->axes; axis++)
            angles->positions[i * call->axes + axis] =
                (int32_t)rope_position(args, sequence, token + i, axis);
    rope_compute_angles(call, angles, tokens);
}
