/* Checks an ALiBi call, and hands its rows to a kernel. */
#pragma once

#include "../common/part.h"
#include "../common/status.h"
#include "../common/view.h"
#include "job.h"
#include "slopes.h"

struct rope_alibi_plan {
    rope_dtype dtype; /* 0 until it is valid */
    int heads;
    rope_choices choices;
    float slopes[ROPE_MAX_ALIBI_HEADS];
};

/* Fills in everything but the kernels. */
static inline rope_status rope_alibi_prepare(rope_alibi_plan *plan, const rope_alibi_spec *spec) {
    memset(plan, 0, offsetof(rope_alibi_plan, slopes));
    if (rope_alibi_spec_fault(spec))
        return ROPE_BAD_SPEC;
    plan->dtype = spec->dtype ? spec->dtype : ROPE_F32;
    plan->heads = spec->heads;
    for (int head = 0; head < spec->heads; head++)
        plan->slopes[head] = (float)rope_alibi_slope(spec, head);
    return ROPE_OK;
}

static inline int64_t rope_alibi_position(const rope_alibi_args *args, int sequence,
                                          int64_t token) {
    const int64_t index = args->shared_positions ? token : sequence * args->tokens + token;
    if (args->positions)
        return args->positions[index];
    return args->positions64 ? args->positions64[index] : args->start + token;
}

static inline const char *rope_alibi_rows_fault(const rope_alibi_args *args, const rope_view *src,
                                                const rope_view *dst) {
    if (args->keys < 1)
        return "keys must be positive";
    if (!args->src || !args->dst)
        return "src or dst is NULL";
    if (args->positions && args->positions64)
        return "positions and positions64 are both set";
    if (args->src == args->dst ? !rope_same_rows(src, dst) : rope_views_overlap(src, dst))
        return "dst overlaps src, without the same address and strides";
    return rope_overlaps_itself(dst) ? "dst has rows that overlap; its strides count elements"
                                     : NULL;
}

/* Sets the views, unless the call has a fault or no tokens. */
static inline rope_fault rope_alibi_check(const rope_alibi_plan *plan, const rope_alibi_args *args,
                                          rope_view *src, rope_view *dst) {
    if (!plan || !plan->dtype)
        return rope_fault_of(ROPE_BAD_SPEC, "the plan's init has not succeeded");
    const char *fault =
        args ? rope_counts_fault(args->tokens, args->batch, args->order) : "args is NULL";
    if (fault || !args->tokens)
        return rope_fault_of(ROPE_BAD_ARGS, fault);
    const rope_shape shape = {args->tokens, plan->heads, args->batch ? args->batch : 1, args->keys};
    *src = rope_view_of(args->src, plan->dtype, shape, args->order, args->src_strides);
    *dst = rope_view_of(args->dst, plan->dtype, shape, args->order, args->dst_strides);
    fault = rope_alibi_rows_fault(args, src, dst);
    if (fault)
        return rope_fault_of(ROPE_BAD_ARGS, fault);
    for (int sequence = 0; sequence < shape.batch && !fault; sequence++)
        for (int64_t token = 0; token < shape.tokens && !fault; token++)
            if ((uint64_t)rope_alibi_position(args, sequence, token) > INT32_MAX)
                fault = "positions has one that is negative or does not fit int32_t";
    return rope_fault_of(ROPE_BAD_POSITION, fault);
}

static inline const rope_kernel *rope_alibi_kernel(const rope_alibi_plan *plan,
                                                   const rope_view *rows) {
    return rope_kernel_for(&plan->choices, rows->batch.count * rows->token.count * plan->heads);
}

static inline rope_status rope_alibi_apply_part(const rope_alibi_plan *plan,
                                                const rope_alibi_args *args, int ith, int nth) {
    if (ith < 0 || ith >= nth)
        return ROPE_BAD_ARGS;
    rope_view src, dst;
    const rope_status status = rope_alibi_check(plan, args, &src, &dst).status;
    if (status != ROPE_OK || !args->tokens)
        return status;
    rope_function *run = rope_alibi_kernel(plan, &src)->run;
    rope_part part = rope_part_of((int)src.batch.count, args->tokens, plan->heads, ith, nth);
    while (rope_next_block(&part))
        for (int64_t token = part.token; token < part.end_token; token++) {
            const rope_alibi_job job = {
                (const char *)args->src + rope_row_offset(&src, part.sequence, token, part.head),
                (char *)args->dst + rope_row_offset(&dst, part.sequence, token, part.head),
                src.head.stride,
                dst.head.stride,
                (int)(part.end_head - part.head),
                args->keys,
                (uint32_t)rope_alibi_position(args, part.sequence, token),
                plan->slopes + part.head};
            ((void (*)(const rope_alibi_job *))run)(&job);
        }
    return ROPE_OK;
}

static inline rope_status rope_alibi_apply(const rope_alibi_plan *plan,
                                           const rope_alibi_args *args) {
    return rope_alibi_apply_part(plan, args, 0, 1);
}

static inline const char *rope_alibi_args_fault(const rope_alibi_plan *plan,
                                                const rope_alibi_args *args) {
    rope_view src, dst;
    return rope_alibi_check(plan, args, &src, &dst).text;
}

static inline const char *rope_alibi_kernel_name(const rope_alibi_plan *plan,
                                                 const rope_alibi_args *args) {
    rope_view src, dst;
    if (rope_alibi_check(plan, args, &src, &dst).status != ROPE_OK || !args->tokens)
        return "none";
    return rope_alibi_kernel(plan, &src)->name;
}
