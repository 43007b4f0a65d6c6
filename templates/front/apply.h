/* The calls on a rope_plan, which go to the rotation or to ALiBi. */
#pragma once

#include "../alibi/apply.h"
#include "../rotation/apply.h"
#include "../rotation/fill.h"

struct rope_plan {
    int is_alibi;
    union {
        rope_rotation rotation;
        rope_alibi_plan alibi;
    } of;
};

static inline const rope_rotation *rope_rotation_of(const rope_plan *plan) {
    return plan && !plan->is_alibi ? &plan->of.rotation : NULL;
}

/* ALiBi takes its scores from q. */
static inline rope_alibi_args rope_alibi_args_of(const rope_args *args) {
    const rope_tensor *q = &args->q;
    const rope_alibi_args alibi = {
        args->tokens,        args->keys,         q->src,      q->dst,      args->positions,
        args->positions64,   args->start,        args->batch, args->order, args->shared_positions,
        rope_src_strides(q), rope_dst_strides(q)};
    return alibi;
}

/* What is wrong with the fields that ALiBi's own call lacks. */
static inline const char *rope_other_fields_fault(const rope_alibi_plan *plan,
                                                  const rope_args *args) {
    if (!args)
        return "args is NULL";
    const rope_tensor *q = &args->q;
    if (!args->tokens || !plan->dtype)
        return NULL;
    if (q->heads != plan->heads || args->k.heads)
        return "ALiBi needs q.heads equal to the spec's, and no k";
    if (args->table || args->shift || args->inverse || q->norm_weight || rope_has_scale(q) ||
        rope_has_slots(q) || (q->dst_dtype && q->dst_dtype != plan->dtype))
        return "ALiBi takes no table, shift, inverse, norm_weight, scale, slots or dst_dtype";
    return NULL;
}

static ROPE_NOINLINE rope_status rope_pass_to_alibi(const rope_alibi_plan *plan,
                                                    const rope_args *args, int ith, int nth) {
    if (rope_other_fields_fault(plan, args))
        return ROPE_BAD_ARGS;
    const rope_alibi_args alibi = rope_alibi_args_of(args);
    return rope_alibi_apply_part(plan, &alibi, ith, nth);
}

static inline rope_status rope_apply_part(const rope_plan *plan, const rope_args *args, int ith,
                                          int nth) {
    if (plan && plan->is_alibi)
        return rope_pass_to_alibi(&plan->of.alibi, args, ith, nth);
    return rope_rotate_part(rope_rotation_of(plan), args, ith, nth);
}

static inline rope_status rope_apply(const rope_plan *plan, const rope_args *args) {
    return rope_apply_part(plan, args, 0, 1);
}

static inline const char *rope_args_fault(const rope_plan *plan, const rope_args *args) {
    if (!plan || !plan->is_alibi)
        return rope_rotation_args_fault(rope_rotation_of(plan), args);
    const char *fault = rope_other_fields_fault(&plan->of.alibi, args);
    if (fault)
        return fault;
    const rope_alibi_args alibi = rope_alibi_args_of(args);
    return rope_alibi_args_fault(&plan->of.alibi, &alibi);
}

static inline const char *rope_kernel_name(const rope_plan *plan, const rope_args *args) {
    if (!plan || !plan->is_alibi)
        return rope_rotation_kernel_name(rope_rotation_of(plan), args);
    if (rope_other_fields_fault(&plan->of.alibi, args))
        return "none";
    const rope_alibi_args alibi = rope_alibi_args_of(args);
    return rope_alibi_kernel_name(&plan->of.alibi, &alibi);
}

static inline rope_status rope_fill_table(const rope_plan *plan, const rope_table *table,
                                          int64_t start) {
    return rope_rotation_fill(rope_rotation_of(plan), table, start);
}
