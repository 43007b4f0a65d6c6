/* Walks a call's tokens and heads, and hands them to the kernels in blocks. */
#pragma once

#include "jobs.h"
#include "single_token.h"

/* Rotates heads `first` to `last` - 1 of the tokens that `angles` covers. */
static inline void rope_run_operand(const rope_call *call, rope_operand *operand,
                                    rope_angles *angles, int sequence, int64_t token, int first,
                                    int last) {
    const rope_tensor *tensor = operand->tensor;
    rope_job *job = &operand->job;
    const char *src = (const char *)tensor->src + sequence * operand->src.batch.stride +
                      first * job->src_head + rope_bytes(job->src_dtype, operand->offset);
    char *dst = (char *)tensor->dst + sequence * operand->dst.batch.stride + first * job->dst_head +
                rope_bytes(job->dst_dtype, operand->offset);
    /* Rows that two passes write must stay in the first cache between them. */
    const int singly =
        operand->fused || rope_has_slots(tensor) || (operand->has_rest && last - first > 8);
    job->tokens = singly ? 1 : angles->tokens;
    job->angle_stride = angles->stride;
    job->angles_ahead = angles->ahead;
    angles->ahead = 0; /* the first job has fetched them for all */
    for (int i = 0; i < angles->tokens; i += job->tokens) {
        const int64_t listed = sequence * call->args->tokens + token + i;
        const int64_t slot = rope_slot(tensor, listed, token + i);
        if (slot < 0)
            continue;
        job->src = src + (token + i) * job->src_token;
        job->dst = dst + slot * job->dst_token;
        job->heads = last - first;
        job->cos = angles->cos ? angles->cos + i * angles->stride : NULL;
        job->sin = angles->sin + i * angles->stride;
        if (operand->fused)
            rope_run_prologue(call->plan, operand);
        else
            rope_run_job(call->plan, operand);
    }
}

/* Runs heads `first` to `last` - 1, counted through Q and then K, of a run of tokens. */
static inline void rope_run_tokens(rope_call *call, int sequence, int64_t token, int64_t end,
                                   int64_t first, int64_t last) {
    float buffer[ROPE_ANGLE_FLOATS + ROPE_PAD];
    rope_angles angles;
    rope_open_angles(&angles, call->operands[0].kernel, buffer);
    for (; token < end; token += angles.tokens) {
        rope_next_angles(call, &angles, sequence, token, (int)(end - token));
        int64_t before = 0;
        for (int i = 0; i < call->count; i++) {
            const int heads = call->operands[i].tensor->heads;
            const int64_t from = first > before ? first - before : 0;
            const int64_t to = last - before < heads ? last - before : heads;
            for (int64_t head = from, group = call->operands[i].group; head < to; head += group)
                rope_run_operand(call, &call->operands[i], &angles, sequence, token, (int)head,
                                 (int)(head + group < to ? head + group : to));
            before += heads;
        }
    }
}

static ROPE_NOINLINE rope_status rope_run_part(const rope_rotation *plan, const rope_args *args,
                                               int ith, int nth) {
    rope_call call;
    const rope_status status = rope_begin(&call, plan, args);
    if (status != ROPE_OK || !call.count)
        return status;
    rope_part part =
        rope_part_of(call.batch, args->tokens, (int64_t)args->q.heads + args->k.heads, ith, nth);
    while (rope_next_block(&part))
        rope_run_tokens(&call, part.sequence, part.token, part.end_token, part.head, part.end_head);
    return ROPE_OK;
}

static inline rope_status rope_rotate_part(const rope_rotation *plan, const rope_args *args,
                                           int ith, int nth) {
    if (ith < 0 || ith >= nth)
        return ROPE_BAD_ARGS;
    return rope_try_single_token(plan, args, ith, nth) ? ROPE_OK
                                                       : rope_run_part(plan, args, ith, nth);
}

static inline const char *rope_rotation_args_fault(const rope_rotation *plan,
                                                   const rope_args *args) {
    rope_call call;
    return rope_check_call(&call, plan, args).text;
}

static inline const char *rope_rotation_kernel_name(const rope_rotation *plan,
                                                    const rope_args *args) {
    rope_call call;
    return rope_begin(&call, plan, args) == ROPE_OK && call.count ? call.operands[0].kernel->name
                                                                  : "none";
}
