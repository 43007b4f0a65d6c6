/* ALiBi's public calls, as the runtime reaches them in a compiled header. */
#pragma once

#include "types.h"

typedef struct {
    rope_status (*init)(rope_alibi_plan *plan, const rope_alibi_spec *spec);
    rope_status (*apply_part)(const rope_alibi_plan *plan, const rope_alibi_args *args, int ith,
                              int nth);
    const char *(*kernel_name)(const rope_alibi_plan *plan, const rope_alibi_args *args);
} alibi_calls;

#ifdef PROBE_EXPORTS
static const alibi_calls probed_alibi = {rope_alibi_init, rope_alibi_apply_part,
                                         rope_alibi_kernel_name};
#endif
