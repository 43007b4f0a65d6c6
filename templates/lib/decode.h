/* A short cut for one token that is only rotated, where setting up a general call would take as
 * long as a quarter of the work. Whatever is unusual or wrong is left to the general call. */
#pragma once

#include "angles.h"
#include "jobs.h"

ROPE_INLINE int rope_is_simple(const rope_plan *plan, const rope_args *args,
                               const rope_tensor *tensor) {
    const int options = tensor->norm_weight || rope_has_slots(tensor) || rope_has_scale(tensor) ||
                        (tensor->dst_dtype && tensor->dst_dtype != plan->dtype);
    const int fits =
        tensor->src != tensor->dst || tensor->src_head_stride == tensor->dst_head_stride;
    /* Only in BHSD can the stride of heads follow from that of tokens. */
    const int direct = !args->order || (args->order == ROPE_BHSD && !tensor->src_token_stride &&
                                        !tensor->dst_token_stride);
    return direct && (!tensor->heads ||
                      (tensor->heads > 0 && tensor->src && tensor->dst && fits && !options));
}

static ROPE_APART void rope_decode_rest(const rope_plan *plan, const rope_tensor *tensor,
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

/* Rotates those of heads `first` to `last` - 1 that the tensor has. */
ROPE_INLINE void rope_decode_tensor(const rope_plan *plan, const rope_tensor *tensor,
                                    const rope_kernel *kernel, rope_job *job, int64_t first,
                                    int64_t last) {
    const ptrdiff_t bytes = rope_dtype_bytes(plan->dtype);
    const ptrdiff_t width = tensor->slice_only ? plan->rotary_dim : plan->head_dim;
    const ptrdiff_t offset = tensor->slice_only ? 0 : plan->rotary_offset * bytes;
    first = first > 0 ? first : 0;
    last = last < tensor->heads ? last : tensor->heads;
    if (first >= last)
        return;
    job->src_head = (tensor->src_head_stride ? tensor->src_head_stride : width) * bytes;
    job->dst_head = (tensor->dst_head_stride ? tensor->dst_head_stride : width) * bytes;
    job->src = (const char *)tensor->src + offset + first * job->src_head;
    job->dst = (char *)tensor->dst + offset + first * job->dst_head;
    job->heads = (int)(last - first);
    if (width > 2 * (ptrdiff_t)plan->pairs && tensor->src != tensor->dst)
        rope_decode_rest(plan, tensor, kernel, job);
    kernel->run(job);
}

/* Finds the token's angles as a general call would, unless their source is at fault. */
static ROPE_APART int rope_decode_angles(const rope_plan *plan, const rope_args *args,
                                         const rope_kernel *kernel, float *buffer, rope_job *job) {
    rope_call call;
    rope_count_call(&call, plan, args);
    if (!rope_options_agree(plan, args) || !rope_positions_are_valid(&call))
        return 0;
    rope_angles angles;
    rope_open_angles(&angles, kernel, buffer);
    rope_next_angles(&call, &angles, 0, 0, 1);
    job->cos = angles.cos, job->sin = angles.sin;
    return 1;
}

/* Whether it has done this part of the call. */
static inline int rope_try_decode(const rope_plan *plan, const rope_args *args, int ith, int nth) {
    if (!plan || !args || args->tokens != 1 || !plan->pairs || (unsigned)args->batch > 1 ||
        args->shift || !rope_is_simple(plan, args, &args->q) ||
        !rope_is_simple(plan, args, &args->k))
        return 0;
    const int64_t rows = (int64_t)args->q.heads + args->k.heads;
    const rope_kernel *kernel = rope_plain_kernel(plan, args->q.heads ? &args->q : &args->k, rows);
    float buffer[2 * ROPE_MAX_PAIRS + ROPE_PAD];
    rope_job job;
    const int32_t position =
        args->positions && !args->table ? *args->positions : (int32_t)args->start;
    if (args->table || args->positions64 || args->axis_stride || kernel->tabled ||
        (!args->positions && position != args->start)) {
        if (!rope_decode_angles(plan, args, kernel, buffer, &job))
            return 0;
    } else { /* the commonest case needs no more checks */
        float *row = rope_align(buffer);
        kernel->target->angles(plan, &plan->series, plan->pairs, &position, 1, 1, args->inverse,
                               row);
        job.cos = row, job.sin = row + rope_padded(plan->pairs);
    }
    job.src_token = job.dst_token = job.angle_stride = job.ahead = job.angles_ahead = 0;
    job.more = 0;
    job.tokens = 1;
    job.pairs = plan->pairs;
    job.distance = plan->rotary_dim / 2;
    const int64_t first = nth > 1 ? rope_share(rows, ith, nth) : 0;
    const int64_t last = nth > 1 ? rope_share(rows, ith + 1, nth) : rows;
    rope_decode_tensor(plan, &args->q, kernel, &job, first, last);
    rope_decode_tensor(plan, &args->k, kernel, &job, first - args->q.heads, last - args->q.heads);
    return 1;
}
