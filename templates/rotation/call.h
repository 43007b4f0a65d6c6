/* Turns checked arguments into work: the kernel and the walk for each tensor. */
#pragma once

#include "args.h"

#define ROPE_FAR_ELEMENTS 65536 /* a smaller tensor is probably in a near cache already */

static inline int rope_token_streams(const rope_kernel *kernel) {
    return kernel->schedule[ROPE_AXIS_TOKEN_STREAMS];
}

/* The kernel for a tensor that is rotated and no more. Unaligned rows take their own winners, in
 * place or not, except in a copy that is bound by RAM. */
static inline const rope_kernel *rope_plain_kernel(const rope_rotation *plan,
                                                   const rope_tensor *tensor, int64_t rows) {
    const rope_call_kind kind = tensor->src == tensor->dst ? ROPE_CALL_ROTATE : ROPE_CALL_COPY;
    const rope_kernel *usual = rope_kernel_for(&plan->choices[kind], rows);
    if ((uintptr_t)tensor->dst % 32 != 16 ||
        (kind == ROPE_CALL_COPY && rope_token_streams(usual) > 1))
        return usual;
    const rope_kernel *unaligned = rope_kernel_for(&plan->choices[ROPE_CALL_UNALIGNED], rows);
    return unaligned->key[ROPE_KEY_CALL] == ROPE_CALL_UNALIGNED ? unaligned : usual;
}

/* How many heads go through the tokens together, and how far ahead they prefetch. Where each head's
 * tokens lie together, many heads would fight for one cache set, and one token is too short a way.
 */
static inline void rope_plan_walk(rope_operand *operand, int64_t tokens) {
    rope_job *job = &operand->job;
    operand->by_head =
        tokens > 1 && (job->src_head > job->src_token || job->dst_head > job->dst_token);
    operand->group = operand->tensor->heads;
    job->ahead = tokens * operand->group * operand->width > ROPE_FAR_ELEMENTS ? job->src_token : 0;
    if (operand->by_head && !operand->fused) {
        operand->group = 4;
        job->ahead *= job->src_dtype == ROPE_F32 ? 4 : 8;
    }
}

static inline void rope_plan_operand(const rope_call *call, rope_operand *operand) {
    const rope_rotation *plan = call->plan;
    const rope_args *args = call->args;
    const rope_tensor *tensor = operand->tensor;
    rope_job *job = &operand->job;
    job->pairs = plan->pairs;
    job->distance = plan->rotary_dim / 2;
    job->more = 0;
    job->src_head = operand->src.head.stride, job->dst_head = operand->dst.head.stride;
    job->src_token = operand->src.token.stride, job->dst_token = operand->dst.token.stride;
    rope_plan_walk(operand, args->tokens);
    operand->has_rest =
        operand->width > 2 * plan->pairs && (tensor->src != tensor->dst || operand->fused);

    const int64_t rows = call->batch * args->tokens * ((int64_t)args->q.heads + args->k.heads);
    rope_call_kind kind = args->shift ? ROPE_CALL_SHIFT : ROPE_CALL_ROTATE;
    kind = operand->fused ? ROPE_CALL_PROLOGUE : kind;
    operand->kernel = kind == ROPE_CALL_ROTATE ? rope_plain_kernel(plan, tensor, rows)
                                               : rope_kernel_for(&plan->choices[kind], rows);
    /* Such a tensor is read as one stream, and a kernel made for several does not prefetch. */
    if (operand->by_head && rope_token_streams(operand->kernel) > 1)
        operand->kernel = rope_last_kernel(&plan->choices[kind]);
}

static inline rope_status rope_begin(rope_call *call, const rope_rotation *plan,
                                     const rope_args *args) {
    const rope_status status = rope_check_call(call, plan, args).status;
    for (int i = 0; status == ROPE_OK && i < call->count; i++)
        rope_plan_operand(call, &call->operands[i]);
    return status;
}
