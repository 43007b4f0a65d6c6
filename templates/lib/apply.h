/* Walks a call's tokens and heads, and hands them to the kernels in blocks. */
#pragma once

#include "decode.h"
#include "jobs.h"

/* Rotates heads `first` to `last` - 1 of the tokens that `angles` covers. */
static inline void rope_run_operand(const rope_call *call, rope_operand *operand,
                                    rope_angles *angles, int sequence, int64_t token, int first,
                                    int last) {
    const rope_tensor *tensor = operand->tensor;
    rope_job *job = &operand->job;
    const char *src = (const char *)tensor->src + sequence * operand->src_batch +
                      first * job->src_head + operand->offset * rope_dtype_bytes(job->src_dtype);
    char *dst = (char *)tensor->dst + sequence * operand->dst_batch + first * job->dst_head +
                operand->offset * rope_dtype_bytes(job->dst_dtype);
    /* Rows that two passes write must stay in the first cache between them. */
    const int singly =
        operand->fused || rope_has_slots(tensor) || (operand->has_rest && last - first > 8);
    job->tokens = singly ? 1 : angles->tokens;
    job->angle_stride = angles->stride;
    job->angles_ahead = angles->ahead;
    angles->ahead = 0; /* the first job has fetched them for all */
    job->head_scales = call->plan->fraction + (call->plan->alibi_heads ? first : 0);
    job->positions = angles->positions;
    for (int i = 0; i < angles->tokens; i += job->tokens) {
        const int64_t listed = sequence * call->args->tokens + token + i;
        const int64_t slot = tensor->slots     ? tensor->slots[listed]
                             : tensor->slots64 ? tensor->slots64[listed]
                                               : token + i;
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
    job->positions = NULL; /* the job outlives them */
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

static ROPE_APART rope_status rope_run_part(const rope_plan *plan, const rope_args *args, int ith,
                                            int nth) {
    rope_call call;
    const rope_status status = rope_begin(&call, plan, args);
    if (status != ROPE_OK || !call.count)
        return status;

    /* A part is a run of rows in [sequence, token, head] order: whole tokens between two ends. */
    const int64_t heads = (int64_t)args->q.heads + args->k.heads;
    int64_t rows = call.rows, token = 0, head = 0;
    int sequence = 0;
    if (nth > 1) {
        const int64_t row = rope_share(rows, ith, nth);
        rows = rope_share(rows, ith + 1, nth) - row;
        head = row % heads;
        token = row / heads % args->tokens;
        sequence = (int)(row / heads / args->tokens);
    }
    while (rows > 0) {
        const int64_t last = rows < heads - head ? head + rows : heads;
        int64_t tokens = args->tokens - token;
        if (head || last < heads)
            tokens = 1;
        else if (tokens * heads > rows)
            tokens = rows / heads;
        rope_run_tokens(&call, sequence, token, token + tokens, head, last);
        rows -= tokens * (last - head);
        head = 0;
        token += tokens;
        if (token == args->tokens)
            token = 0, sequence++;
    }
    return ROPE_OK;
}

static inline rope_status rope_apply_part(const rope_plan *plan, const rope_args *args, int ith,
                                          int nth) {
    if (ith < 0 || ith >= nth)
        return ROPE_BAD_ARGS;
    return rope_try_decode(plan, args, ith, nth) ? ROPE_OK : rope_run_part(plan, args, ith, nth);
}

static inline rope_status rope_apply(const rope_plan *plan, const rope_args *args) {
    return rope_apply_part(plan, args, 0, 1);
}

static inline const char *rope_kernel_name(const rope_plan *plan, const rope_args *args) {
    rope_call call;
    return rope_begin(&call, plan, args) == ROPE_OK && call.count ? call.operands[0].kernel->name
                                                                  : "none";
}
