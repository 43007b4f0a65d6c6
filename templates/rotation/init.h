/* The calls that choose from this header's list of kernels. */
#pragma once

#include "../common/generated.h"
#include "fill.h"

static inline rope_kernel_list rope_rotation_kernels(void);

static inline rope_status rope_rotation_init(rope_rotation *plan, const rope_spec *spec,
                                             void *table) {
    const rope_status status = rope_prepare(plan, spec);
    if (status != ROPE_OK)
        return status;
    rope_chooser chooser = rope_chooser_of(rope_rotation_kernels(), spec->portable);
    rope_choose_kernels(plan, &chooser);
    rope_attach_table(plan, spec, table);
    return ROPE_OK;
}

static inline size_t rope_rotation_table_bytes(const rope_spec *spec) {
    rope_rotation plan;
    if (rope_rotation_init(&plan, spec, NULL) != ROPE_OK)
        return 0;
#if defined(__aarch64__)
    /* Where cores differ, rope_init may run on another kind than this call. */
    rope_chooser chooser = rope_chooser_of(rope_rotation_kernels(), spec->portable);
    int cpus = 0;
    for (const rope_kernel *kernel = chooser.list.first; kernel < chooser.list.end; kernel++)
        cpus = kernel->cpu > cpus ? kernel->cpu : cpus;
    for (chooser.cpu = 0; cpus && chooser.cpu <= cpus && !rope_tabled_kernel(&plan); chooser.cpu++)
        rope_choose_kernels(&plan, &chooser);
#endif
    return rope_plan_table_bytes(&plan, spec);
}

static inline rope_status rope_fill_sinusoidal(const rope_spec *given, void *dst, int64_t start,
                                               int64_t rows) {
    if (!given || given->head_dim < 2 || given->head_dim % 2)
        return ROPE_BAD_SPEC;
    const ptrdiff_t bytes = rope_bytes(given->dtype, 1);
    const int pairs = given->head_dim / 2, step = given->layout == ROPE_INTERLEAVED ? 2 : 1;
    double frequencies[ROPE_MAX_PAIRS];
    rope_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.dtype = given->dtype, spec.layout = given->layout, spec.portable = given->portable;
    spec.base = rope_or(given->base, 10000);
    spec.head_dim = 2;
    if (rope_rotation_spec_fault(&spec))
        return ROPE_BAD_SPEC;
    const double decay = rope_div(rope_log(spec.base), pairs);
    spec.scaling.type = ROPE_SCALING_CUSTOM;
    spec.scaling.frequencies = frequencies;

    rope_status status = dst ? ROPE_OK : ROPE_BAD_ARGS;
    for (int done = 0; done < pairs && status == ROPE_OK; done += ROPE_MAX_PAIRS) {
        spec.head_dim = 2 * rope_min(pairs - done, ROPE_MAX_PAIRS); /* as many as a plan holds */
        for (int i = 0; i < spec.head_dim / 2; i++)
            frequencies[i] = rope_exp(rope_mul(-(done + i), decay));
        const char *sines = (const char *)dst + bytes * done * step;
        const rope_table table = {sines + bytes * (step == 2 ? 1 : pairs),
                                  sines,
                                  spec.dtype,
                                  step,
                                  given->head_dim,
                                  rows,
                                  0};
        rope_rotation plan;
        status = rope_rotation_init(&plan, &spec, NULL);
        if (status == ROPE_OK)
            status = rope_rotation_fill(&plan, &table, start);
    }
    return status;
}
