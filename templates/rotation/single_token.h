/* A path for one token that is only rotated, where setting up a general call would take as long as
 * a quarter of the work. Whatever is unusual or wrong is left to the general call. */
#pragma once

#include "../common/part.h"
#include "angles.h"
#include "jobs.h"

/* One token's heads of Q or K, as they are read or as they are written. */
typedef struct rope_heads {
    rope_span span;
    ptrdiff_t stride, row_bytes;
} rope_heads;

ROPE_INLINE rope_heads rope_heads_of(const rope_rotation *plan, const rope_tensor *tensor,
                                     const void *data, ptrdiff_t given_stride) {
    const ptrdiff_t width = tensor->slice_only ? plan->rotary_dim : plan->head_dim;
    const ptrdiff_t row_bytes = rope_bytes(plan->dtype, width);
    const ptrdiff_t stride = given_stride ? rope_bytes(plan->dtype, given_stride) : row_bytes;
    const uintptr_t first = (uintptr_t)data;
    const rope_heads heads = {
        {first, first + (uintptr_t)((tensor->heads - 1) * stride + row_bytes)}, stride, row_bytes};
    return heads;
}

/* Whether they lie one after the other or, as GPT-NeoX has them, take turns head by head. */
ROPE_INLINE int rope_heads_are_apart(rope_heads a, rope_heads b) {
    if (!rope_spans_meet(a.span, b.span))
        return 1;
    const ptrdiff_t offset = (ptrdiff_t)(b.span.low - a.span.low);
    return a.stride == b.stride && offset >= a.row_bytes && offset + b.row_bytes <= a.stride;
}

ROPE_INLINE int rope_has_prologue(const rope_rotation *plan, const rope_tensor *tensor) {
    return tensor->norm_weight || rope_has_slots(tensor) || rope_has_scale(tensor) ||
           (tensor->dst_dtype && tensor->dst_dtype != plan->dtype);
}

/* Whether the tensor is surely valid. */
ROPE_INLINE int rope_is_simple(const rope_args *args, const rope_tensor *tensor, rope_heads src,
                               rope_heads dst) {
    if (tensor->heads < 0 || !tensor->src || !tensor->dst)
        return 0;
    /* In BHSD the stride of heads can follow from that of tokens. */
    if (args->order &&
        (args->order != ROPE_BHSD || tensor->src_token_stride || tensor->dst_token_stride))
        return 0;
    if (tensor->src == tensor->dst)
        return src.stride == dst.stride && dst.stride >= dst.row_bytes;
    return src.stride > 0 && dst.stride >= dst.row_bytes && rope_heads_are_apart(src, dst);
}

static ROPE_NOINLINE void rope_single_token_rest(const rope_rotation *plan,
                                                 const rope_tensor *tensor,
                                                 const rope_kernel *kernel, const rope_job *job) {
    rope_operand operand;
    operand.kernel = kernel;
    operand.width = tensor->slice_only ? plan->rotary_dim : plan->head_dim;
    operand.offset = tensor->slice_only ? 0 : plan->rotary_offset;
    operand.fused = 0;
    operand.job = *job;
    operand.job.src_dtype = operand.job.dst_dtype = plan->dtype;
    rope_write_rest(plan, &operand, plan->pairs);
}

/* Rotates those of heads `first` to `last` - 1 that the tensor has. The job has their strides. */
ROPE_INLINE void rope_single_token_heads(const rope_rotation *plan, const rope_tensor *tensor,
                                         const rope_kernel *kernel, rope_job *job, int64_t first,
                                         int64_t last) {
    const int width = tensor->slice_only ? plan->rotary_dim : plan->head_dim;
    const ptrdiff_t offset = tensor->slice_only ? 0 : rope_bytes(plan->dtype, plan->rotary_offset);
    first = first > 0 ? first : 0;
    last = last < tensor->heads ? last : tensor->heads;
    if (first >= last)
        return;
    job->src = (const char *)tensor->src + offset + first * job->src_head;
    job->dst = (char *)tensor->dst + offset + first * job->dst_head;
    job->heads = (int)(last - first);
    if (width > 2 * plan->pairs && tensor->src != tensor->dst)
        rope_single_token_rest(plan, tensor, kernel, job);
    rope_run_kernel(kernel, job);
}

/* Finds the token's angles as a general call would, unless their source is at fault. */
static ROPE_NOINLINE int rope_single_token_any_angles(const rope_rotation *plan,
                                                      const rope_args *args,
                                                      const rope_kernel *kernel, float *buffer,
                                                      rope_job *job) {
    rope_call call;
    rope_open_call(&call, plan, args);
    if (rope_angles_fault(plan, args) || rope_positions_fault(&call))
        return 0;
    rope_angles angles;
    rope_open_angles(&angles, kernel, buffer);
    rope_next_angles(&call, &angles, 0, 0, 1);
    job->cos = angles.cos, job->sin = angles.sin;
    return 1;
}

/* The commonest case, one position and no table, needs fewer checks. */
ROPE_INLINE int rope_single_token_angles(const rope_rotation *plan, const rope_args *args,
                                         const rope_kernel *kernel, float *buffer, rope_job *job) {
    const int32_t position =
        args->positions && !args->table ? *args->positions : (int32_t)args->start;
    if (args->table || args->positions64 || args->axis_stride ||
        kernel->schedule[ROPE_AXIS_TABLED] || (!args->positions && position != args->start) ||
        position > plan->last_position)
        return rope_single_token_any_angles(plan, args, kernel, buffer, job);
    float *row = rope_align(buffer);
    rope_helpers_of(kernel)->angles(plan, &plan->series, plan->pairs, &position, 1, 1,
                                    args->inverse, row);
    job->cos = row, job->sin = row + rope_padded(plan->pairs);
    return 1;
}

/* Checks the tensors and rotates this part of them. With `whole_and_dense` a constant 1, the
 * compiler drops the arithmetic on strides and parts. */
ROPE_INLINE int rope_single_token_tensors(const rope_rotation *plan, const rope_args *args,
                                          const rope_kernel *kernel, rope_job *job, int ith,
                                          int nth, int whole_and_dense) {
    const rope_tensor *q = &args->q, *k = &args->k;
    const int strided = !whole_and_dense, split = strided && nth > 1;
    const rope_heads q_src = rope_heads_of(plan, q, q->src, strided ? q->src_head_stride : 0);
    const rope_heads q_dst = rope_heads_of(plan, q, q->dst, strided ? q->dst_head_stride : 0);
    const rope_heads k_src = rope_heads_of(plan, k, k->src, strided ? k->src_head_stride : 0);
    const rope_heads k_dst = rope_heads_of(plan, k, k->dst, strided ? k->dst_head_stride : 0);
    if ((q->heads && !rope_is_simple(args, q, q_src, q_dst)) ||
        (k->heads && !rope_is_simple(args, k, k_src, k_dst)))
        return 0;
    if (q->heads && k->heads &&
        !(rope_heads_are_apart(q_dst, k_dst) &&
          (k->src == k->dst || rope_heads_are_apart(q_dst, k_src)) &&
          (q->src == q->dst || rope_heads_are_apart(q_src, k_dst))))
        return 0;

    const int64_t rows = (int64_t)q->heads + k->heads;
    const int64_t first = split ? rope_share(rows, ith, nth) : 0;
    const int64_t last = split ? rope_share(rows, ith + 1, nth) : rows;
    job->src_head = q_src.stride, job->dst_head = q_dst.stride;
    rope_single_token_heads(plan, q, kernel, job, first, split ? last : q->heads);
    job->src_head = k_src.stride, job->dst_head = k_dst.stride;
    rope_single_token_heads(plan, k, kernel, job, split ? first - q->heads : 0, last - q->heads);
    return 1;
}

/* Whether it has done this part of the call. */
static inline int rope_try_single_token(const rope_rotation *plan, const rope_args *args, int ith,
                                        int nth) {
    if (!plan || !args || args->tokens != 1 || !plan->pairs || (unsigned)args->batch > 1 ||
        args->shift || rope_has_prologue(plan, &args->q) || rope_has_prologue(plan, &args->k))
        return 0;
    const rope_tensor *q = &args->q, *k = &args->k;
    const int64_t rows = (int64_t)q->heads + k->heads;
    const rope_kernel *kernel = rope_plain_kernel(plan, q->heads ? q : k, rows);
    float buffer[2 * ROPE_MAX_PAIRS + ROPE_PAD];
    rope_job job;
    /* The angles go first, so that the checks of the tensors run in the shadow of their latency. */
    if (!rows || !rope_single_token_angles(plan, args, kernel, buffer, &job))
        return 0;
    job.src_token = job.dst_token = job.angle_stride = job.ahead = job.angles_ahead = 0;
    job.more = 0;
    job.tokens = 1;
    job.pairs = plan->pairs;
    job.distance = plan->rotary_dim / 2;
    if (nth > 1 ||
        (q->src_head_stride | q->dst_head_stride | k->src_head_stride | k->dst_head_stride))
        return rope_single_token_tensors(plan, args, kernel, &job, ith, nth, 0);
    return rope_single_token_tensors(plan, args, kernel, &job, 0, 1, 1);
}
