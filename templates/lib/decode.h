/* A short cut for one token with no options, where setting up a general call would take as long
 * as a quarter of the work. Whatever is unusual or wrong is left to the general call. */
#pragma once

#include "angles.h"

static inline int rope_is_simple(const rope_plan *plan, const rope_tensor *tensor) {
    const int options = tensor->norm_weight || rope_has_slots(tensor) ||
                        rope_or_float(tensor->scale, 1) != 1 ||
                        (tensor->dst_dtype && tensor->dst_dtype != plan->dtype);
    const int fits = tensor->src == tensor->dst ? tensor->src_head_stride == tensor->dst_head_stride
                                                : plan->head_dim == 2 * plan->pairs;
    return !tensor->heads || (tensor->heads > 0 && tensor->src && tensor->dst && fits && !options);
}

static inline void rope_decode_tensor(const rope_plan *plan, const rope_tensor *tensor,
                                      const rope_kernel *kernel, rope_job *job) {
    const ptrdiff_t bytes = rope_dtype_bytes(plan->dtype);
    const ptrdiff_t width = tensor->slice_only ? plan->rotary_dim : plan->head_dim;
    const ptrdiff_t offset = tensor->slice_only ? 0 : plan->rotary_offset * bytes;
    if (!tensor->heads)
        return;
    job->src = (const char *)tensor->src + offset;
    job->dst = (char *)tensor->dst + offset;
    job->src_head = (tensor->src_head_stride ? tensor->src_head_stride : width) * bytes;
    job->dst_head = (tensor->dst_head_stride ? tensor->dst_head_stride : width) * bytes;
    job->heads = tensor->heads;
    kernel->run(job);
}

/* Whether it has done the call. */
static inline int rope_try_decode(const rope_plan *plan, const rope_args *args) {
    if (!plan || !args || args->tokens != 1 || !plan->pairs || (unsigned)args->batch > 1 ||
        args->table || args->positions64 || args->axis_stride || args->order || args->shift)
        return 0;
    const int32_t position = args->positions ? *args->positions : (int32_t)args->start;
    if ((!args->positions && position != args->start) || !rope_is_simple(plan, &args->q) ||
        !rope_is_simple(plan, &args->k))
        return 0;

    const rope_tensor *first = args->q.heads ? &args->q : &args->k;
    const rope_kernel *kernel =
        rope_plain_kernel(plan, first, (int64_t)args->q.heads + args->k.heads);
    float buffer[2 * ROPE_MAX_PAIRS + ROPE_PAD];
    rope_job job;
    job.cos = args->inverse ? NULL : rope_own_rows(plan, kernel, position, 1);
    if (!job.cos) {
        job.cos = rope_align(buffer);
        kernel->target->angles(plan, &plan->series, plan->pairs, &position, 1, 1, args->inverse,
                               rope_align(buffer));
    }
    job.sin = job.cos + rope_padded(plan->pairs);
    job.src_token = job.dst_token = job.angle_stride = job.ahead = job.angles_ahead = 0;
    job.more = 0;
    job.tokens = 1;
    job.pairs = plan->pairs;
    job.distance = plan->rotary_dim / 2;
    rope_decode_tensor(plan, &args->q, kernel, &job);
    rope_decode_tensor(plan, &args->k, kernel, &job);
    return 1;
}
