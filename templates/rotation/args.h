/* Checks a call's arguments and spells out their defaults, before anything is written. */
#pragma once

#include "../common/status.h"
#include "../common/view.h"
#include "plan.h"

/* A sentence on a field of Q or of K. */
#define ROPE_TENSOR_FAULT(operand, text) ((operand)->is_key ? "k" text : "q" text)

/* One tensor of a call. */
typedef struct rope_operand {
    const rope_tensor *tensor;
    int is_key;
    int width, offset; /* of a row, and of the rotated slice in it */
    int fused;         /* needs the prologue's kernels */
    rope_view src, dst;
    rope_span read, written; /* of those views */

    const rope_kernel *kernel;
    int by_head;  /* each head's tokens lie together */
    int group;    /* heads that go through a block of tokens together */
    int has_rest; /* elements that do not rotate must be written too */
    rope_job job; /* its strides and shape are set once; the rest changes as it runs */
} rope_operand;

typedef struct rope_call {
    const rope_rotation *plan;
    const rope_args *args;
    int batch;
    int axes; /* positions given for each token */
    int count;
    rope_operand operands[2];
} rope_call;

static inline int rope_has_slots(const rope_tensor *tensor) {
    return tensor->slots || tensor->slots64;
}

/* Where the token of that number in [batch, token] goes; `token` if there are no slots. */
static inline int64_t rope_slot(const rope_tensor *tensor, int64_t listed, int64_t token) {
    if (tensor->slots)
        return tensor->slots[listed];
    return tensor->slots64 ? tensor->slots64[listed] : token;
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

static inline rope_strides rope_src_strides(const rope_tensor *tensor) {
    const rope_strides strides = {tensor->src_token_stride, tensor->src_head_stride,
                                  tensor->src_batch_stride};
    return strides;
}

static inline rope_strides rope_dst_strides(const rope_tensor *tensor) {
    const rope_strides strides = {tensor->dst_token_stride, tensor->dst_head_stride,
                                  tensor->dst_batch_stride};
    return strides;
}

/* Checks the slots, and narrows dst to the first token's, since only the caller knows the rest. */
static inline const char *rope_slots_fault(const rope_call *call, rope_operand *operand) {
    const rope_tensor *tensor = operand->tensor;
    /* Heads this far apart belong to a [head, slot] cache, whose slots are not the default's. */
    const ptrdiff_t far_apart =
        (call->args->order == ROPE_BHSD ? 2 : 5) * (ptrdiff_t)operand->width;
    if (tensor->slots && tensor->slots64)
        return ROPE_TENSOR_FAULT(operand, ".slots and slots64 are both set");
    if (tensor->src == tensor->dst)
        return ROPE_TENSOR_FAULT(operand, ".slots needs a dst other than src");
    if (!tensor->dst_token_stride && rope_abs(tensor->dst_head_stride) >= far_apart &&
        tensor->heads > 1)
        return ROPE_TENSOR_FAULT(
            operand, ".dst_token_stride must be given with slots and this dst_head_stride");
    for (int64_t i = 0; tensor->slot_count && i < call->batch * call->args->tokens; i++)
        if (rope_slot(tensor, i, 0) >= tensor->slot_count)
            return ROPE_TENSOR_FAULT(operand, ".slots has a slot that is not below slot_count");

    const int64_t slot = rope_slot(tensor, 0, 0);
    operand->dst.first += (uintptr_t)(slot > 0 ? slot : 0) * (uintptr_t)operand->dst.token.stride;
    operand->dst.token.count = 1;
    if (!tensor->dst_batch_stride) { /* one cache for the whole batch */
        operand->dst.batch.stride = 0;
        operand->dst.batch.count = 1;
    }
    return NULL;
}

/* Sets the views and their spans, and checks that the tensor does not overlap itself. */
static inline const char *rope_views_fault(const rope_call *call, rope_operand *operand) {
    const rope_tensor *tensor = operand->tensor;
    const rope_order order = call->args->order;
    const rope_dtype src_dtype = operand->job.src_dtype, dst_dtype = operand->job.dst_dtype;
    const rope_shape shape = {call->args->tokens, tensor->heads, call->batch, operand->width};
    const rope_strides src_strides = rope_src_strides(tensor);
    const rope_strides dst_strides = rope_dst_strides(tensor);
    const int slots = rope_has_slots(tensor);
    operand->src = rope_view_of(tensor->src, src_dtype, shape, order, src_strides);
    if (tensor->src == tensor->dst && rope_is_dense(src_strides) && rope_is_dense(dst_strides) &&
        dst_dtype == src_dtype && !slots) { /* the commonest call, in which nothing can clash */
        operand->dst = operand->src;
        operand->read = operand->written = rope_span_given(&operand->src, src_strides);
        return NULL;
    }
    operand->dst =
        rope_view_of(tensor->dst, dst_dtype, shape, slots ? ROPE_BSHD : order, dst_strides);
    const char *fault = slots ? rope_slots_fault(call, operand) : NULL;
    if (fault)
        return fault;

    operand->written = rope_span_given(&operand->dst, dst_strides);
    if (tensor->src == tensor->dst) {
        operand->read = operand->written;
        if (dst_dtype != src_dtype || !rope_same_rows(&operand->src, &operand->dst))
            return ROPE_TENSOR_FAULT(operand,
                                     ".dst equals src, so it needs src's strides and type");
    } else {
        operand->read = rope_span_given(&operand->src, src_strides);
        if (rope_overlap_within(&operand->src, operand->read, &operand->dst, operand->written))
            return ROPE_TENSOR_FAULT(operand, ".dst overlaps src without being equal to it");
    }
    if (!rope_is_dense(dst_strides) && rope_overlaps_itself(&operand->dst))
        return ROPE_TENSOR_FAULT(operand, ".dst has rows that overlap; its strides count elements");
    return NULL;
}

static inline const char *rope_add_operand(rope_call *call, const rope_tensor *tensor) {
    const rope_rotation *plan = call->plan;
    const rope_args *args = call->args;
    rope_operand *operand = &call->operands[call->count++];
    const rope_dtype dst_dtype = tensor->dst_dtype ? tensor->dst_dtype : plan->dtype;
    operand->tensor = tensor;
    operand->is_key = tensor == &args->k;
    if (tensor->heads < 0)
        return ROPE_TENSOR_FAULT(operand, ".heads is negative");
    if (!tensor->src || !tensor->dst)
        return ROPE_TENSOR_FAULT(operand, ".src or dst is NULL");
    if (!rope_is_float(dst_dtype))
        return ROPE_TENSOR_FAULT(operand, ".dst_dtype is not f32, f16 or bf16");

    operand->width = tensor->slice_only ? plan->rotary_dim : plan->head_dim;
    operand->offset = tensor->slice_only ? 0 : plan->rotary_offset;
    operand->fused = tensor->norm_weight || dst_dtype != plan->dtype || rope_has_scale(tensor);
    operand->job.src_dtype = plan->dtype;
    operand->job.dst_dtype = dst_dtype;
    if (operand->fused && args->shift)
        return ROPE_TENSOR_FAULT(operand, ".norm_weight, scale and dst_dtype do not go with shift");
    if (operand->fused && !rope_eps_is_valid(tensor))
        return ROPE_TENSOR_FAULT(operand, ".norm_eps is negative or a NaN");
    return rope_views_fault(call, operand);
}

/* What one tensor writes, the other may neither read nor write. */
static inline const char *rope_pair_fault(const rope_operand *q, const rope_operand *k) {
    if (q->tensor->dst == k->tensor->dst ||
        rope_overlap_within(&q->dst, q->written, &k->dst, k->written))
        return "q.dst and k.dst overlap; check their addresses and strides";
    if (k->tensor->src != k->tensor->dst &&
        rope_overlap_within(&q->dst, q->written, &k->src, k->read))
        return "q.dst and k.src overlap; check their addresses and strides";
    if (q->tensor->src != q->tensor->dst &&
        rope_overlap_within(&q->src, q->read, &k->dst, k->written))
        return "k.dst and q.src overlap; check their addresses and strides";
    return NULL;
}

static inline const char *rope_tensors_fault(rope_call *call) {
    const rope_tensor *q = &call->args->q, *k = &call->args->k;
    if (!q->heads && !k->heads)
        return q->src || q->dst || k->src || k->dst ? "q.heads and k.heads are both 0" : NULL;
    const char *fault = q->heads ? rope_add_operand(call, q) : NULL;
    if (!fault && k->heads)
        fault = rope_add_operand(call, k);
    if (!fault && call->count == 2)
        fault = rope_pair_fault(&call->operands[0], &call->operands[1]);
    return fault;
}

static inline const char *rope_table_fault(const rope_table *table) {
    if (!table->cos || !table->sin)
        return "table.cos or table.sin is NULL";
    if (!rope_is_float(table->dtype))
        return "table.dtype is not f32, f16 or bf16";
    if (table->step < 0 || table->step > 2 || table->rows < 0)
        return "table.step must be 1 or 2, and table.rows not negative";
    return NULL;
}

/* The options that say where the angles come from. */
static inline const char *rope_angles_fault(const rope_rotation *plan, const rope_args *args) {
    if (args->positions && args->positions64)
        return "positions and positions64 are both set";
    if (args->shift && args->table)
        return "shift does not go with a table, whose rows hold the gain";
    if (args->shift && !args->positions && !args->positions64)
        return "shift needs a delta for each token in positions";
    if (args->table && !args->table->by_token && args->axis_stride && plan->axes > 1)
        return "axis_stride needs table.by_token, since a row holds one position's angles";
    return args->table ? rope_table_fault(args->table) : NULL;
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

static inline const char *rope_positions_fault(const rope_call *call) {
    const rope_args *args = call->args;
    const rope_table *table = args->table;
    if (table && table->by_token)
        return rope_list_index(args, call->batch - 1, args->tokens) <= table->rows
                   ? NULL
                   : "table.rows is less than the number of tokens";
    const int64_t low = table ? 0 : INT32_MIN;
    const int64_t high = table         ? table->rows - 1
                         : args->shift ? INT32_MAX
                                       : call->plan->last_position;
    const int all_fit = args->positions && !table && high == INT32_MAX;
    if (all_fit || rope_positions_within(call, low, high))
        return NULL;
    if (table)
        return "positions has one that is negative or not below table.rows";
    return high == INT32_MAX ? "positions has one that does not fit int32_t"
                             : "positions has one that is not below spec.seq_len";
}

/* All but the operands. */
static inline void rope_open_call(rope_call *call, const rope_rotation *plan,
                                  const rope_args *args) {
    call->plan = plan;
    call->args = args;
    call->batch = args->batch ? args->batch : 1;
    call->axes = args->axis_stride ? plan->axes : 1;
}

/* A call with nothing to do comes out with no operands. */
static inline rope_fault rope_check_call(rope_call *call, const rope_rotation *plan,
                                         const rope_args *args) {
    call->count = 0;
    if (!plan || !plan->dtype)
        return rope_fault_of(ROPE_BAD_SPEC, "the plan's rope_init has not succeeded");
    const char *fault =
        args ? rope_counts_fault(args->tokens, args->batch, args->order) : "args is NULL";
    if (fault || !args->tokens)
        return rope_fault_of(ROPE_BAD_ARGS, fault);
    rope_open_call(call, plan, args);
    fault = rope_angles_fault(plan, args);
    if (!fault)
        fault = rope_tensors_fault(call);
    if (fault)
        return rope_fault_of(ROPE_BAD_ARGS, fault);
    return rope_fault_of(ROPE_BAD_POSITION, rope_positions_fault(call));
}
