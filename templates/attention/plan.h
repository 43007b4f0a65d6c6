/* From an attention spec to a plan. */
#pragma once

#include "job.h"
#include "types.h"

#include <math.h>

#define ROPE_LOG2_E 1.4426950408889634

struct rope_attention_plan {
    rope_attention_spec spec; /* with its defaults spelled out; head_dim is 0 until it is valid */
    int group;
    int k_width, v_width; /* padded */
    float q_factor;       /* gives scores in base 2, or divided by the softcap */
    float softcap;        /* in base 2 */
    rope_choices choices[2 * ROPE_ATTENTION_KINDS];
};

static inline rope_attention_spec rope_attention_defaults(const rope_attention_spec *given) {
    rope_attention_spec spec = *given;
    spec.value_dim = spec.value_dim ? spec.value_dim : spec.head_dim;
    spec.kv_heads = spec.kv_heads ? spec.kv_heads : spec.q_heads;
    spec.dtype = spec.dtype ? spec.dtype : ROPE_F32;
    spec.k_dtype = spec.k_dtype ? spec.k_dtype : ROPE_F32;
    spec.v_dtype = spec.v_dtype ? spec.v_dtype : spec.k_dtype;
    spec.window = spec.window ? spec.window : INT32_MAX;
    return spec;
}

static inline int rope_is_whole_blocks(rope_dtype dtype, ptrdiff_t count) {
    return rope_is_float(dtype) || count % ROPE_QUANT_BLOCK == 0;
}

static inline const char *rope_attention_spec_fault(const rope_attention_spec *given) {
    if (!given)
        return "spec is NULL";
    const rope_attention_spec spec = rope_attention_defaults(given);
    if (spec.head_dim < 1 || spec.head_dim > ROPE_MAX_ATTENTION_DIM)
        return "head_dim must be from 1 to 1024";
    if (spec.value_dim < 1 || spec.value_dim > ROPE_MAX_ATTENTION_DIM)
        return "value_dim must be from 1 to 1024";
    if (spec.q_heads < 1 || spec.q_heads > ROPE_MAX_ATTENTION_HEADS)
        return "q_heads must be from 1 to 4096";
    if (spec.kv_heads < 1 || spec.q_heads % spec.kv_heads)
        return "kv_heads must be positive and divide q_heads";
    if (!rope_is_float(spec.dtype))
        return "dtype is not f32, f16 or bf16";
    if ((unsigned)spec.k_dtype > ROPE_Q4_0)
        return "k_dtype is not a rope_dtype";
    if ((unsigned)spec.v_dtype > ROPE_Q4_0)
        return "v_dtype is not a rope_dtype";
    if (!rope_is_whole_blocks(spec.k_dtype, spec.head_dim))
        return "head_dim must be a multiple of 32 with a quantised k_dtype";
    if (!rope_is_whole_blocks(spec.v_dtype, spec.value_dim))
        return "value_dim must be a multiple of 32 with a quantised v_dtype";
    if (!rope_within(spec.scale, 1e6))
        return "scale must be from 0 to 1e6";
    if (!rope_within(spec.softcap, 1e6) || rope_or(spec.softcap, 1) < 1e-6)
        return "softcap must be 0, or from 1e-6 to 1e6";
    return spec.window < 0 ? "window is negative" : NULL;
}

/* Fills in everything but the kernels. A plan that fails here refuses every call. */
static inline rope_status rope_attention_prepare(rope_attention_plan *plan,
                                                 const rope_attention_spec *given) {
    memset(plan, 0, sizeof *plan);
    if (rope_attention_spec_fault(given))
        return ROPE_BAD_SPEC;
    const rope_attention_spec spec = rope_attention_defaults(given);
    const double scale = rope_or(spec.scale, rope_exp(rope_mul(rope_log(spec.head_dim), -0.5)));
    plan->spec = spec;
    plan->group = spec.q_heads / spec.kv_heads;
    plan->k_width = rope_padded(spec.head_dim);
    plan->v_width = rope_padded(spec.value_dim);
    plan->q_factor = (float)rope_mul(scale, ROPE_LOG2_E);
    if (rope_bits_of(spec.softcap) << 1) {
        plan->q_factor = (float)rope_div(scale, spec.softcap);
        plan->softcap = (float)rope_mul(spec.softcap, ROPE_LOG2_E);
    }
    return ROPE_OK;
}

/* Makes one kernel take every call. It refuses those for which it has no tile. */
static inline void rope_attention_force(rope_attention_plan *plan, const rope_kernel *kernel) {
    for (int kind = 0; kind < 2 * ROPE_ATTENTION_KINDS; kind++)
        rope_force(&plan->choices[kind], kernel);
}
