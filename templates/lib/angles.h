/* Finds the cosines and sines for a call's next tokens: in a table, or by computing them. */
#pragma once

#include "call.h"
#include "intrinsics.h"

#define ROPE_MAX_BLOCK (ROPE_ANGLE_FLOATS / (2 * ROPE_PAD))

typedef struct rope_angles {
    const float *cos, *sin; /* NULL: these tokens do not turn */
    ptrdiff_t stride;
    int tokens;
    int buffer_holds_delta; /* a shift's last angles are still in the buffer */
    float *buffer;
    int32_t positions[ROPE_MAX_BLOCK * ROPE_MAX_AXES]; /* [token, axis] */
} rope_angles;

static inline void rope_point_at(rope_angles *angles, const float *rows, int pairs, int tokens) {
    angles->cos = rows;
    angles->sin = rows + rope_padded(pairs);
    angles->stride = 2 * (ptrdiff_t)rope_padded(pairs);
    angles->tokens = tokens;
}

/* Kernels prefetch a table two rows ahead; the first rows would miss one cache line at a time. */
static inline void rope_prefetch_rows(const void *cosines, const void *sines, ptrdiff_t bytes,
                                      ptrdiff_t stride, int tokens) {
    for (ptrdiff_t row = 0; row < rope_min(tokens, 2); row++)
        for (ptrdiff_t line = 0; line < bytes; line += 64) {
            ROPE_PREFETCH((const char *)cosines + row * stride + line, 0);
            ROPE_PREFETCH((const char *)sines + row * stride + line, 0);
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
    const rope_plan *plan = call->plan;
    const rope_series *series = call->args->shift ? &plan->unit_series : &plan->series;
    call->operands[0].kernel->target->angles(plan, series, plan->pairs, angles->positions,
                                             call->axes, tokens, call->args->inverse,
                                             angles->buffer);
    rope_point_at(angles, angles->buffer, plan->pairs, tokens);
}

/* A position's row of the plan's table, if there is one and the kernel wants it; or NULL. */
static inline const float *rope_own_row(const rope_plan *plan, const rope_kernel *kernel,
                                        int64_t position, int tokens) {
    if (!kernel->tabled || position < 0 || position >= plan->table_rows)
        return NULL;
    const ptrdiff_t padded = rope_padded(plan->pairs);
    const float *row = plan->table + position * 2 * padded;
    rope_prefetch_rows(row, row + padded, 4 * padded, 8 * padded, tokens);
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
static inline ptrdiff_t rope_table_stride(const rope_plan *plan, const rope_table *table) {
    const ptrdiff_t dense = table->step == 2 ? plan->rotary_dim : plan->rotary_dim / 2;
    return (table->row_stride ? table->row_stride : dense) * rope_dtype_bytes(table->dtype);
}

/* Reads a caller's table where it lies if the kernels can, and through the buffer otherwise. bf16
 * kernels never read it directly: their rounding would turn some of its NaNs into zeros. */
static inline void rope_callers_angles(const rope_call *call, rope_angles *angles, int sequence,
                                       int64_t token, int limit) {
    const rope_plan *plan = call->plan;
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
    rope_prefetch_rows(cosines, sines, rope_dtype_bytes(dtype) * step * plan->pairs, stride,
                       tokens);
    rope_point_at(angles, angles->buffer, plan->pairs, tokens);
    if (dtype == ROPE_F32 && step == 1 && !args->inverse && plan->dtype != ROPE_BF16) {
        angles->cos = (const float *)(const void *)cosines;
        angles->sin = (const float *)(const void *)sines;
        angles->stride = stride / (ptrdiff_t)sizeof(float);
        return;
    }
    const rope_target *target = call->operands[0].kernel->target;
    for (int i = 0; i < tokens; i++) {
        float *to = angles->buffer + i * angles->stride;
        target->convert(to, ROPE_F32, cosines + i * stride, dtype, step, plan->pairs, NULL, 1);
        target->convert(to + rope_padded(plan->pairs), ROPE_F32, sines + i * stride, dtype, step,
                        plan->pairs, NULL, args->inverse ? -1.0F : 1.0F);
    }
}

/* Covers at least one and at most `remaining` tokens. */
static inline void rope_next_angles(const rope_call *call, rope_angles *angles, int sequence,
                                    int64_t token, int remaining, int block) {
    const rope_plan *plan = call->plan;
    const rope_args *args = call->args;
    const int tokens = rope_min(block, remaining);
    if (args->shift) {
        rope_shift_angles(call, angles, sequence, token, remaining);
        return;
    }
    if (args->table) {
        rope_callers_angles(call, angles, sequence, token, tokens);
        return;
    }
    const int64_t first = rope_position(args, sequence, token, 0);
    const float *row = rope_own_row(plan, call->operands[0].kernel, first, tokens);
    if (row && call->axes == 1 && !args->inverse) {
        const int limit = rope_min(tokens, (int)(plan->table_rows - first));
        rope_point_at(angles, row, plan->pairs, rope_run_length(call, sequence, token, limit, 1));
        return;
    }
    for (int i = 0; i < tokens; i++)
        for (int axis = 0; axis < call->axes; axis++)
            angles->positions[i * call->axes + axis] =
                (int32_t)rope_position(args, sequence, token + i, axis);
    if (plan->alibi_heads)
        rope_point_at(angles, angles->buffer, 0, tokens);
    else
        rope_compute_angles(call, angles, tokens);
}
