/* Checks a call's arguments and spells out their defaults, before anything is written. */
#pragma once

#include "plan.h"

#define ROPE_FAR_ELEMENTS 65536 /* a smaller tensor is probably in a near cache already */

/* One tensor of a call. The job's strides and shape are set once; the rest changes as it runs. */
typedef struct rope_operand {
    const rope_tensor *tensor;
    const rope_kernel *kernel;
    ptrdiff_t src_batch, dst_batch; /* bytes */
    int width, offset;              /* of a row, and of the rotated slice in it */
    int by_head;                    /* each head's tokens lie together */
    int group;                      /* heads that go through a block of tokens together */
    int fused;                      /* needs the prologue's kernels */
    int has_rest;                   /* elements that do not turn must be written too */
    rope_job job;
} rope_operand;

typedef struct rope_call {
    const rope_plan *plan;
    const rope_args *args;
    int batch;
    int64_t rows; /* of Q and K together */
    int axes;     /* positions given for each token */
    int count;
    rope_operand operands[2];
} rope_call;

static inline int rope_has_slots(const rope_tensor *tensor) {
    return tensor->slots || tensor->slots64;
}

/* Floats are judged by their bits, since -ffast-math may let a NaN pass any comparison. */
static inline uint32_t rope_float_bits(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

static inline int rope_has_scale(const rope_tensor *tensor) {
    const uint32_t bits = rope_float_bits(&tensor->scale);
    return bits << 1 && bits != 0x3f800000U;
}

/* The tensor's factor. A NaN gets an empty lower half, which bf16 kernels rely on. */
static inline float rope_scale_of(const rope_tensor *tensor) {
    uint32_t bits = rope_has_scale(tensor) ? rope_float_bits(&tensor->scale) : 0x3f800000U;
    float scale;
    bits = bits << 1 > 0xff000000U ? (bits | 0x00400000U) & 0xffff0000U : bits;
    memcpy(&scale, &bits, sizeof bits);
    return scale;
}

static inline float rope_eps_of(const rope_tensor *tensor) {
    return rope_float_bits(&tensor->norm_eps) << 1 ? tensor->norm_eps : 1e-6F;
}

/* Neither negative nor a NaN. */
static inline int rope_eps_is_valid(const rope_tensor *tensor) {
    const uint32_t bits = rope_float_bits(&tensor->norm_eps);
    return bits <= 0x7f800000U || bits == 0x80000000U;
}

/* Where a token stands in the lists of positions and of by_token rows. */
static inline int64_t rope_list_index(const rope_args *args, int sequence, int64_t token) {
    return args->shared_positions ? token : sequence * args->tokens + token;
}

static inline int64_t rope_position(const rope_args *args, int sequence, int64_t token, int axis) {
    const int64_t index = rope_list_index(args, sequence, token) + axis * args->axis_stride;
    if (args->positions)
        return args->positions[index];
    return args->positions64 ? args->positions64[index] : args->start + token;
}

/* Replaces zero strides by dense ones, and elements by bytes. */
static inline void rope_resolve_strides(const rope_args *args, rope_order order, int heads,
                                        ptrdiff_t width, ptrdiff_t bytes, ptrdiff_t *head,
                                        ptrdiff_t *token, ptrdiff_t *batch) {
    if (order == ROPE_BHSD) {
        *token = *token ? *token : width;
        *head = *head ? *head : *token * (ptrdiff_t)args->tokens;
        *batch = *batch ? *batch : *head * heads;
    } else {
        *head = *head ? *head : width;
        *token = *token ? *token : *head * heads;
        *batch = *batch ? *batch : *token * (ptrdiff_t)args->tokens;
    }
    *head *= bytes, *token *= bytes, *batch *= bytes;
}

/* The kernel for a tensor that is rotated and no more. Unaligned rows take their own winners, in
 * place or not, except in a copy that is bound by RAM. */
static inline const rope_kernel *rope_plain_kernel(const rope_plan *plan, const rope_tensor *tensor,
                                                   int64_t rows) {
    const rope_op op = tensor->src == tensor->dst ? ROPE_OP_ROTATE : ROPE_OP_COPY;
    const rope_kernel *usual = rope_kernel_for(plan, op, rows);
    if ((uintptr_t)tensor->dst % 32 != 16 || (op == ROPE_OP_COPY && usual->weave > 1))
        return usual;
    const rope_kernel *unaligned = rope_kernel_for(plan, ROPE_OP_UNALIGNED, rows);
    return unaligned->op == ROPE_OP_UNALIGNED ? unaligned : usual;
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

static inline rope_status rope_add_operand(rope_call *call, const rope_tensor *tensor) {
    const rope_plan *plan = call->plan;
    const rope_args *args = call->args;
    rope_operand *operand = &call->operands[call->count++];
    rope_job *job = &operand->job;
    const int slots = rope_has_slots(tensor), in_place = tensor->src == tensor->dst;
    if (tensor->heads < 0 || !tensor->src || !tensor->dst || (tensor->slots && tensor->slots64) ||
        (unsigned)tensor->dst_dtype > ROPE_BF16)
        return ROPE_BAD_ARGS;

    operand->tensor = tensor;
    operand->width = plan->alibi_heads    ? args->keys
                     : tensor->slice_only ? plan->rotary_dim
                                          : plan->head_dim;
    operand->offset = tensor->slice_only ? 0 : plan->rotary_offset;
    job->pairs = plan->pairs;
    job->distance = plan->rotary_dim / 2;
    job->keys = args->keys;
    job->more = 0;
    job->src_dtype = plan->dtype;
    job->dst_dtype = tensor->dst_dtype ? tensor->dst_dtype : plan->dtype;
    job->src_head = tensor->src_head_stride, job->dst_head = tensor->dst_head_stride;
    job->src_token = tensor->src_token_stride, job->dst_token = tensor->dst_token_stride;
    operand->src_batch = tensor->src_batch_stride, operand->dst_batch = tensor->dst_batch_stride;
    rope_resolve_strides(args, args->order, tensor->heads, operand->width,
                         rope_dtype_bytes(job->src_dtype), &job->src_head, &job->src_token,
                         &operand->src_batch);
    rope_resolve_strides(args, slots ? ROPE_BSHD : args->order, tensor->heads, operand->width,
                         rope_dtype_bytes(job->dst_dtype), &job->dst_head, &job->dst_token,
                         &operand->dst_batch);
    if (slots && !tensor->dst_batch_stride)
        operand->dst_batch = 0; /* one cache for the whole batch */
    if (in_place && (slots || job->src_dtype != job->dst_dtype ||
                     (tensor->heads > 1 && job->src_head != job->dst_head) ||
                     (args->tokens > 1 && job->src_token != job->dst_token) ||
                     (call->batch > 1 && operand->src_batch != operand->dst_batch)))
        return ROPE_BAD_ARGS;

    operand->fused =
        tensor->norm_weight || job->src_dtype != job->dst_dtype || rope_has_scale(tensor);
    rope_plan_walk(operand, args->tokens);
    operand->has_rest =
        !plan->alibi_heads && operand->width > 2 * plan->pairs && (!in_place || operand->fused);
    if (operand->fused && (args->shift || plan->alibi_heads || !rope_eps_is_valid(tensor)))
        return ROPE_BAD_ARGS;
    const rope_op op = plan->alibi_heads ? ROPE_OP_ALIBI
                       : operand->fused  ? ROPE_OP_PROLOGUE
                       : args->shift     ? ROPE_OP_SHIFT
                                         : ROPE_OP_ROTATE;
    operand->kernel = op == ROPE_OP_ROTATE ? rope_plain_kernel(plan, tensor, call->rows)
                                           : rope_kernel_for(plan, op, call->rows);
    /* Such a tensor is not woven, and a kernel made for weaving has no prefetches of its own. */
    if (operand->by_head && operand->kernel->weave > 1)
        operand->kernel = rope_last_kernel(plan, op);
    return ROPE_OK;
}

static inline int rope_table_is_valid(const rope_table *table) {
    return table->cos && table->sin && (unsigned)table->dtype <= ROPE_BF16 && table->step >= 0 &&
           table->step <= 2 && table->rows >= 0;
}

static inline int rope_options_agree(const rope_plan *plan, const rope_args *args) {
    if (args->positions && args->positions64)
        return 0;
    if (plan->alibi_heads)
        return args->keys > 0 && args->q.heads == plan->alibi_heads && !args->k.heads &&
               !rope_has_slots(&args->q) && !args->table && !args->shift && !args->inverse;
    if (args->table) /* a row of a table holds one position's angles, with the gain */
        return rope_table_is_valid(args->table) && !args->shift &&
               (args->table->by_token || !args->axis_stride || plan->axes == 1);
    return 1;
}

static inline int rope_positions_within(const rope_call *call, int64_t low, int64_t high) {
    const rope_args *args = call->args;
    int within = 1;
    if (!args->positions && !args->positions64)
        return args->start >= low && args->start <= high - (args->tokens - 1);
    for (int axis = 0; axis < call->axes; axis++)
        for (int sequence = 0; sequence < (args->shared_positions ? 1 : call->batch); sequence++)
            for (int64_t token = 0; token < args->tokens; token++) {
                const int64_t position = rope_position(args, sequence, token, axis);
                within &= position >= low && position <= high;
            }
    return within;
}

static inline int rope_positions_are_valid(const rope_call *call) {
    const rope_args *args = call->args;
    if (args->table && args->table->by_token)
        return rope_list_index(args, call->batch - 1, args->tokens) <= args->table->rows;
    if (args->table)
        return rope_positions_within(call, 0, args->table->rows - 1);
    if (call->plan->alibi_heads)
        return rope_positions_within(call, 0, INT32_MAX);
    return args->positions || rope_positions_within(call, INT32_MIN, INT32_MAX);
}

/* All but the operands. */
static inline void rope_count_call(rope_call *call, const rope_plan *plan, const rope_args *args) {
    call->plan = plan;
    call->args = args;
    call->batch = args->batch ? args->batch : 1;
    call->rows = (int64_t)((uint64_t)(call->batch * args->tokens) *
                           (uint64_t)((int64_t)args->q.heads + args->k.heads));
    call->axes = args->axis_stride ? plan->axes : 1;
}

/* A call with nothing to do comes out with no operands. */
static inline rope_status rope_begin(rope_call *call, const rope_plan *plan,
                                     const rope_args *args) {
    call->count = 0;
    if (!plan || !plan->dtype)
        return ROPE_BAD_SPEC;
    if (!args || args->tokens < 0 || args->tokens > INT32_MAX || args->batch < 0 ||
        (unsigned)args->order > ROPE_BHSD)
        return ROPE_BAD_ARGS;
    if (!args->tokens)
        return ROPE_OK;
    rope_count_call(call, plan, args);
    if (!rope_options_agree(plan, args) || (args->q.heads && rope_add_operand(call, &args->q)) ||
        (args->k.heads && rope_add_operand(call, &args->k)))
        return ROPE_BAD_ARGS;
    return rope_positions_are_valid(call) ? ROPE_OK : ROPE_BAD_POSITION;
}

/* Where part `ith` of `total` things starts. */
static inline int64_t rope_share(int64_t total, int ith, int nth) {
    return total / nth * ith + total % nth * ith / nth;
}
