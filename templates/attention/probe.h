/* Attention's public calls, as the runtime reaches them in a compiled header. */
#pragma once

#include "types.h"

typedef rope_status attention_phase(const rope_attention_plan *plan,
                                    const rope_attention_args *args, int ith, int nth);

typedef struct {
    rope_status (*init)(rope_attention_plan *plan, const rope_attention_spec *spec);
    size_t (*scratch)(const rope_attention_plan *plan, const rope_attention_args *args, int nth);
    rope_status (*attend)(const rope_attention_plan *plan, const rope_attention_args *args);
    attention_phase *store, *part, *merge;
    const char *(*spec_fault)(const rope_attention_spec *spec);
    const char *(*args_fault)(const rope_attention_plan *plan, const rope_attention_args *args,
                              int nth);
    const char *(*kernel_name)(const rope_attention_plan *plan, const rope_attention_args *args);
    int64_t (*work)(const rope_attention_plan *plan, const rope_attention_args *args, int ith,
                    int nth);
} attention_calls;

#ifdef PROBE_EXPORTS
static const attention_calls probed_attention = {
    rope_attention_init,       rope_attention_scratch,    rope_attend,
    rope_attend_store,         rope_attend_part,          rope_attend_merge,
    rope_attention_spec_fault, rope_attention_args_fault, rope_attention_kernel_name,
    rope_attention_work};
#endif
