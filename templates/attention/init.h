/* Chooses attention's kernels from this header's list. */
#pragma once

#include "../common/generated.h"
#include "apply.h"

static inline rope_kernel_list rope_attention_kernels(void);

static inline rope_status rope_attention_init(rope_attention_plan *plan,
                                              const rope_attention_spec *spec) {
    const rope_status status = plan ? rope_attention_prepare(plan, spec) : ROPE_BAD_ARGS;
    if (status != ROPE_OK)
        return status;
    rope_chooser chooser = rope_chooser_of(rope_attention_kernels(), spec->portable);
    for (int kind = 0; kind < 2 * ROPE_ATTENTION_KINDS; kind++) {
        const int key[ROPE_KEY_FIELDS] = {kind,
                                          plan->spec.k_dtype,
                                          plan->spec.v_dtype,
                                          plan->spec.head_dim,
                                          plan->spec.value_dim,
                                          plan->group};
        rope_choose(&plan->choices[kind], &chooser, key);
    }
    return ROPE_OK;
}
