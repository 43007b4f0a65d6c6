/* Checks the arguments of an attention call, and spells out their defaults. */
#pragma once

#include "../front/apply.h"
#include "plan.h"

typedef struct rope_attention_call {
    const rope_attention_plan *plan;
    const rope_attention_args *args;
    int batch;
    int v_is_k;
    const rope_rotation *rotation; /* of Q, and of the keys as they are stored or read; or NULL */
    rope_view q, out, k, v, mask, new_k, new_v;
} rope_attention_call;

static inline int rope_is_step(const rope_attention_args *args) {
    return args->step.k || args->step.v;
}

static inline int64_t rope_own_cell(const rope_attention_args *args, int64_t token) {
    return args->keys - args->tokens + token;
}

/* Negative for padding. */
static inline int64_t rope_cache_row(const rope_attention_args *args, int sequence, int64_t cell) {
    return args->rows ? args->rows[sequence * args->keys + cell] : cell;
}

/* A row of a view whose row 0 is at `data`. */
static inline const char *rope_row_at(const void *data, const rope_view *view, int sequence,
                                      int64_t token, int64_t head) {
    return (const char *)data + rope_row_offset(view, sequence, token, head);
}

static inline const char *rope_attention_counts_fault(const rope_attention_args *args) {
    if (!args)
        return "args is NULL";
    if (args->keys < 0 || args->keys > INT32_MAX)
        return "keys must be from 0 to 2^31 - 1";
    return rope_counts_fault(args->tokens, args->batch, args->order);
}

/* The view of q, out, or a step's K or V. */
static ROPE_NOINLINE rope_view rope_token_view(const rope_attention_call *call, const void *data,
                                               int heads, int width, rope_strides strides) {
    const rope_shape shape = {call->args->tokens, heads, call->batch, width};
    return rope_view_of(data, call->plan->spec.dtype, shape, call->args->order, strides);
}

/* Whether the strides are whole blocks. */
static ROPE_NOINLINE int rope_set_cache_view(const rope_attention_call *call, rope_view *view,
                                             const void *data, rope_dtype dtype, int width,
                                             rope_strides strides) {
    const rope_attention_args *args = call->args;
    const rope_shape shape = {args->cache_rows ? args->cache_rows : args->keys,
                              call->plan->spec.kv_heads, call->batch, width};
    *view = rope_view_of(data, dtype, shape, args->cache_order, strides);
    if (args->rows && !strides.batch)
        view->batch.stride = 0, view->batch.count = 1;
    return rope_is_whole_blocks(dtype, strides.token | strides.head | strides.batch);
}

static inline const char *rope_rows_fault(const rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    if (args->cache_rows < 0 || args->cache_rows > INT32_MAX)
        return "cache_rows must be from 0 to 2^31 - 1";
    if (!args->rows)
        return args->cache_rows && args->cache_rows < args->keys ? "cache_rows is less than keys"
                                                                 : NULL;
    if (!args->cache_rows)
        return "cache_rows must be given with rows";
    for (int64_t i = 0; i < call->batch * args->keys; i++)
        if (args->rows[i] >= args->cache_rows)
            return "rows has an entry that is not below cache_rows";
    return NULL;
}

static inline const char *rope_shared_value_fault(rope_attention_call *call) {
    const rope_attention_spec *spec = &call->plan->spec;
    const rope_strides *k = &call->args->k_strides, *v = &call->args->v_strides;
    if (spec->v_dtype != spec->k_dtype || spec->value_dim > spec->head_dim)
        return "v equals k, which needs equal types and value_dim <= head_dim";
    if ((v->token || v->head || v->batch) && memcmp(k, v, sizeof *k) != 0)
        return "v_strides must be 0 or equal k_strides when v equals k";
    call->v = call->k;
    call->v.row_bytes = rope_bytes(spec->v_dtype, spec->value_dim);
    return NULL;
}

static inline const char *rope_cache_fault(rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    const rope_attention_spec *spec = &call->plan->spec;
    if (args->keys && (!args->k || !args->v))
        return args->k ? "v is NULL" : "k is NULL";
    if ((unsigned)args->cache_order > ROPE_BHSD)
        return "cache_order is not a rope_order";
    const char *fault = rope_rows_fault(call);
    if (fault)
        return fault;
    if (!rope_set_cache_view(call, &call->k, args->k, spec->k_dtype, spec->head_dim,
                             args->k_strides))
        return "k_strides must be multiples of 32 in a quantised cache";
    if (!rope_set_cache_view(call, &call->v, args->v, spec->v_dtype, spec->value_dim,
                             args->v_strides))
        return "v_strides must be multiples of 32 in a quantised cache";
    call->v_is_k = args->keys && args->v == args->k;
    return call->v_is_k ? rope_shared_value_fault(call) : NULL;
}

static inline ptrdiff_t rope_mask_bytes(rope_mask_type type) {
    return type == ROPE_MASK_F32 ? 4 : type == ROPE_MASK_F16 ? 2 : 1;
}

static inline const char *rope_mask_fault(rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    const rope_mask *mask = &args->mask;
    if (args->slopes && args->slopes_scale_mask && (!mask->data || mask->type == ROPE_MASK_BOOL))
        return "slopes_scale_mask needs an additive mask";
    if (!mask->data)
        return NULL;
    if ((unsigned)mask->type > ROPE_MASK_BOOL)
        return "mask.type is not a rope_mask_type";
    if (mask->heads < 0 || mask->batch < 0)
        return mask->heads < 0 ? "mask.heads is negative" : "mask.batch is negative";
    /* Laid out as f32, and then shrunk to its own type. */
    const rope_shape shape = {mask->shared_tokens ? 1 : args->tokens, mask->heads ? mask->heads : 1,
                              mask->batch ? mask->batch : 1, (int)args->keys};
    const ptrdiff_t shrink = 4 / rope_mask_bytes(mask->type);
    rope_view *view = &call->mask;
    *view = rope_view_of(mask->data, ROPE_F32, shape, ROPE_BHSD, mask->strides);
    view->row_bytes /= shrink, view->head.stride /= shrink, view->batch.stride /= shrink;
    view->token.stride = mask->shared_tokens ? 0 : view->token.stride / shrink;
    return NULL;
}

static inline const char *rope_step_fault(rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    const rope_attention_spec *spec = &call->plan->spec;
    const rope_step *step = &args->step;
    const uint32_t eps = rope_float_bits(&step->norm_eps);
    if (!rope_is_step(args))
        return step->rotation || step->q_norm_weight || step->k_norm_weight
                   ? "step.k is NULL, but the step has a rotation or a norm"
                   : NULL;
    if (!step->k)
        return "step.k is NULL";
    if (args->keys < args->tokens)
        return "keys must count a step's new tokens too";
    if (call->v_is_k != !step->v)
        return step->v ? "step.v must be NULL when v equals k" : "step.v is NULL";
    if (eps > 0x7f800000U && eps != 0x80000000U)
        return "step.norm_eps is negative or a NaN";
    call->new_k = rope_token_view(call, step->k, spec->kv_heads, spec->head_dim, step->k_strides);
    call->new_v = rope_token_view(call, step->v, spec->kv_heads, spec->value_dim, step->v_strides);
    if (rope_overlaps_itself(&call->k))
        return "k_strides make rows overlap; they count elements";
    if (rope_overlaps_itself(&call->v))
        return "v_strides make rows overlap; they count elements";
    if (!call->v_is_k && rope_views_overlap(&call->k, &call->v))
        return "v overlaps k without being equal to it";
    return NULL;
}

static inline const char *rope_attention_rotation_fault(rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    if (args->rotation && args->step.rotation)
        return "step.rotation does not go with rotation";
    if (args->key_positions && !args->rotation)
        return "key_positions needs rotation";
    const rope_plan *plan = args->rotation ? args->rotation : args->step.rotation;
    call->rotation = rope_rotation_of(plan);
    if (!plan)
        return args->positions ? "positions needs rotation or step.rotation" : NULL;
    if (call->rotation && call->rotation->dtype &&
        call->rotation->head_dim == call->plan->spec.head_dim)
        return NULL;
    return args->rotation
               ? "rotation must be a rotation's valid plan, with attention's head_dim"
               : "step.rotation must be a rotation's valid plan, with attention's head_dim";
}

/* Whether the rows of any of the call's inputs share a byte with a view. */
static ROPE_NOINLINE int rope_meets_an_input(const rope_attention_call *call,
                                             const rope_view *view) {
    const rope_attention_args *args = call->args;
    const rope_view *const inputs[] = {&call->q,    &call->k,     &call->v,
                                       &call->mask, &call->new_k, &call->new_v};
    const void *const data[] = {args->q,         args->k,      args->v,
                                args->mask.data, args->step.k, args->step.v};
    for (int i = 0; i < (args->keys ? 6 : 1); i++)
        if (data[i] && rope_views_overlap(inputs[i], view))
            return 1;
    return 0;
}

static inline const char *rope_attention_tensors_fault(rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    const rope_attention_spec *spec = &call->plan->spec;
    if (!args->q || !args->out)
        return args->q ? "out is NULL" : "q is NULL";
    call->q = rope_token_view(call, args->q, spec->q_heads, spec->head_dim, args->q_strides);
    call->out = rope_token_view(call, args->out, spec->q_heads, spec->value_dim, args->out_strides);
    const char *fault = rope_cache_fault(call);
    fault = fault ? fault : rope_mask_fault(call);
    fault = fault ? fault : rope_step_fault(call);
    fault = fault ? fault : rope_attention_rotation_fault(call);
    if (fault)
        return fault;
    if (rope_overlaps_itself(&call->out))
        return "out_strides make rows overlap; they count elements";
    return rope_meets_an_input(call, &call->out) ? "out overlaps q, the cache, the mask or the step"
                                                 : NULL;
}

/* Whether `count` positions for each sequence and axis are within the rotation's seq_len. */
static inline int rope_positions_fit(const rope_attention_call *call, const int32_t *positions,
                                     int64_t count, ptrdiff_t axis_stride) {
    const int32_t last = call->rotation->last_position;
    if (!positions)
        return call->args->keys - 1 <= last;
    for (int axis = 0; last < INT32_MAX && axis < (axis_stride ? call->rotation->axes : 1); axis++)
        for (int64_t i = 0; i < call->batch * count; i++)
            if (positions[axis * axis_stride + i] > last)
                return 0;
    return 1;
}

static inline const char *rope_attention_positions_fault(const rope_attention_call *call) {
    const rope_attention_args *args = call->args;
    if (call->rotation &&
        !rope_positions_fit(call, args->positions, args->tokens, args->axis_stride))
        return "positions has one that is not below the rotation's seq_len";
    if (args->rotation &&
        !rope_positions_fit(call, args->key_positions, args->keys, args->key_axis_stride))
        return "key_positions has one that is not below the rotation's seq_len";
    return NULL;
}

/* All but the scratch. A call without tokens is valid, and its views are not set. */
static inline rope_fault rope_attention_check(rope_attention_call *call,
                                              const rope_attention_plan *plan,
                                              const rope_attention_args *args) {
    if (!plan || !plan->spec.head_dim)
        return rope_fault_of(ROPE_BAD_SPEC,
                             "plan has not been through a successful rope_attention_init");
    const char *fault = rope_attention_counts_fault(args);
    if (fault || !args->tokens)
        return rope_fault_of(ROPE_BAD_ARGS, fault);
    call->plan = plan;
    call->args = args;
    call->batch = args->batch ? args->batch : 1;
    fault = rope_attention_tensors_fault(call);
    if (fault)
        return rope_fault_of(ROPE_BAD_ARGS, fault);
    return rope_fault_of(ROPE_BAD_POSITION, rope_attention_positions_fault(call));
}
