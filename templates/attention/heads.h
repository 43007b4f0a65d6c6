/* Reads the heads of Q, and of a step's K: widened, normalised and rotated. */
#pragma once

#include "scratch.h"

/* One sequence's positions. With no list, they count up from `first`. */
typedef struct rope_position_list {
    const int32_t *list;
    ptrdiff_t axis_stride;
    int64_t first;
} rope_position_list;

static inline rope_position_list rope_token_positions(const rope_attention_args *args,
                                                      int sequence) {
    const rope_position_list positions = {
        args->positions ? args->positions + sequence * args->tokens : NULL, args->axis_stride,
        rope_own_cell(args, 0)};
    return positions;
}

static inline rope_position_list rope_key_positions(const rope_attention_args *args, int sequence) {
    const rope_position_list positions = {
        args->key_positions ? args->key_positions + sequence * args->keys : NULL,
        args->key_axis_stride, 0};
    return positions;
}

/* Points at the angles for up to a block of a list's entries. Those past `last` repeat it. */
static ROPE_NOINLINE void rope_find_angles(const rope_worker *worker, rope_position_list from,
                                           int64_t first, int64_t last, int count,
                                           const float **angles) {
    const rope_rotation *plan = worker->call.rotation;
    const int axes = from.list && from.axis_stride ? plan->axes : 1;
    const ptrdiff_t pitch = 2 * (ptrdiff_t)rope_padded(plan->pairs);
    int32_t positions[ROPE_BLOCK_CELLS * ROPE_MAX_AXES];
    int tabled = axes == 1 && worker->layout.kernel->schedule[ROPE_AXIS_KEY_TABLE];
    for (int i = 0; i < count; i++) {
        const int64_t index = first + i < last ? first + i : last;
        for (int axis = 0; axis < axes; axis++)
            positions[i * axes + axis] = from.list ? from.list[index + axis * from.axis_stride]
                                                   : (int32_t)(from.first + index);
        tabled = tabled && positions[i] >= 0 && positions[i] < plan->table_rows;
    }
    if (!tabled)
        worker->helpers->rotation->angles(plan, &plan->series, plan->pairs, positions, axes, count,
                                          0, worker->space.angles);
    for (int i = 0; i < count; i++)
        angles[i] = tabled ? plan->table + positions[i] * pitch : worker->space.angles + i * pitch;
}

/* row = row * weight * factor, in the type of `to`. */
static ROPE_NOINLINE void rope_scale_row(const rope_worker *worker, void *to, rope_dtype dtype,
                                         const float *row, int width, const float *weight,
                                         float factor) {
    rope_rows rows = rope_rows_of(to, dtype, row, ROPE_F32, width);
    rows.weight = weight, rows.scale = factor;
    worker->helpers->rotation->convert(&rows);
}

/* With NULL for the norm's weight or the angles, it leaves that step out. */
static ROPE_NOINLINE void rope_read_head(const rope_worker *worker, const char *from, int width,
                                         const float *norm_weight, const float *angles, float *to) {
    rope_row_list list = {&from, 0, 1, width, worker->call.plan->spec.dtype};
    if (norm_weight) {
        const float *eps = &worker->call.args->step.norm_eps;
        float factor;
        worker->helpers->unpack(&list, to, 0);
        from = (const char *)to, list.dtype = ROPE_F32;
        worker->helpers->rotation->norms(from, 0, ROPE_F32, 1, width,
                                         rope_float_bits(eps) << 1 ? *eps : 1e-6F, 1, &factor);
        rope_scale_row(worker, to, ROPE_F32, to, width, norm_weight, factor);
    }
    if (angles)
        worker->helpers->rotate(worker->call.rotation, &list, &angles, to, 0);
    else if (!norm_weight)
        worker->helpers->unpack(&list, to, 0);
}

/* Elements of a query row that lie together; see rope_product. */
static inline int rope_strip_of(const rope_tile *tile) {
    return tile->many_rows ? ROPE_CHAIN : ROPE_PARTIAL_SUMS;
}

/* Of one of the panel's KV heads. */
static inline float *rope_queries_of(const rope_worker *worker, int64_t head) {
    const int width = rope_round_up(worker->call.plan->k_width, rope_strip_of(worker->layout.tile));
    return worker->space.queries + head * worker->layout.panel_rows * width;
}

/* Fills the workspace's queries, scaled and in a tile's strips. Rows that only pad it are zeros. */
static inline void rope_read_queries(const rope_worker *worker, const rope_panel *panel) {
    const rope_attention_call *call = &worker->call;
    const rope_attention_plan *plan = call->plan;
    const ptrdiff_t rows = worker->layout.panel_rows;
    const int strip = rope_strip_of(worker->layout.tile);
    const float *angles = NULL;
    float *floats = worker->space.rows;
    rope_rows strips = rope_rows_of(NULL, ROPE_F32, floats, ROPE_F32, strip);
    strips.rows = rope_ceil_div(plan->k_width, strip), strips.scale = plan->q_factor;
    strips.src_stride = rope_bytes(ROPE_F32, strip), strips.dst_stride = rows * strips.src_stride;
    for (ptrdiff_t row = 0; row < rope_round_up(panel->rows, worker->layout.tile->rows); row++) {
        const int64_t token = (panel->row + row) / plan->group,
                      member = (panel->row + row) % plan->group;
        if (!row || row == panel->rows)
            memset(floats, 0, (size_t)(strips.rows * strips.src_stride));
        if (call->rotation && row < panel->rows && (!row || !member))
            rope_find_angles(worker, rope_token_positions(call->args, panel->sequence), token,
                             token, 1, &angles);
        for (int64_t head = 0; head < worker->layout.heads; head++) {
            const int64_t q_head = (panel->head + head) * plan->group + member;
            if (row < panel->rows) {
                const char *from =
                    rope_row_at(call->args->q, &call->q, panel->sequence, token, q_head);
                rope_read_head(worker, from, plan->spec.head_dim, call->args->step.q_norm_weight,
                               angles, floats);
            }
            strips.dst = (char *)(rope_queries_of(worker, head) + row * strip);
            worker->helpers->rotation->convert(&strips);
        }
    }
}
