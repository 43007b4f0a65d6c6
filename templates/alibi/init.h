/* Chooses ALiBi's kernels from this header's list. */
#pragma once

#include "../common/generated.h"
#include "apply.h"

static inline rope_kernel_list rope_alibi_kernels(void);

static inline rope_status rope_alibi_init(rope_alibi_plan *plan, const rope_alibi_spec *spec) {
    const rope_status status = plan ? rope_alibi_prepare(plan, spec) : ROPE_BAD_ARGS;
    if (status != ROPE_OK)
        return status;
    const int key[ROPE_KEY_FIELDS] = {plan->dtype};
    rope_chooser chooser = rope_chooser_of(rope_alibi_kernels(), spec->portable);
    rope_choose(&plan->choices, &chooser, key);
    return ROPE_OK;
}
