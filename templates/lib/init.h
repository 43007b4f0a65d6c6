/* The calls that choose from this header's list of kernels. */
#pragma once

#include "fill.h"
#include "list.h"

static inline rope_status rope_init(rope_plan *plan, const rope_spec *spec, void *table) {
    const rope_status status = plan ? rope_prepare(plan, spec) : ROPE_BAD_ARGS;
    if (status != ROPE_OK)
        return status;
    size_t count = 0;
    const rope_kernel *kernels = rope_kernel_list(&count);
    if (spec->portable)
        rope_choose(plan, kernels, count, 0, kernels[count - 1].target);
    else
        rope_choose(plan, kernels, count, rope_cpu_number(), NULL);
    rope_attach_table(plan, spec, table);
    return ROPE_OK;
}

static inline size_t rope_table_bytes(const rope_spec *spec) {
    rope_plan plan;
    if (rope_init(&plan, spec, NULL) != ROPE_OK)
        return 0;
#if defined(__aarch64__)
    /* Where cores differ, rope_init may run on another kind than this call. */
    size_t count = 0;
    const rope_kernel *kernels = rope_kernel_list(&count);
    int cpus = 0;
    for (size_t i = 0; i < count && !spec->portable; i++)
        cpus = kernels[i].cpu > cpus ? kernels[i].cpu : cpus;
    for (int cpu = 0; cpus && cpu <= cpus && !rope_tabled_kernel(&plan); cpu++)
        rope_choose(&plan, kernels, count, cpu, NULL);
#endif
    return rope_plan_table_bytes(&plan, spec);
}

static inline rope_status rope_fill_sinusoidal(const rope_spec *given, void *dst, int64_t start,
                                               int64_t rows) {
    if (!given || given->head_dim < 2 || given->head_dim % 2)
        return ROPE_BAD_SPEC;
    const ptrdiff_t bytes = rope_dtype_bytes(given->dtype);
    const int pairs = given->head_dim / 2, step = given->layout == ROPE_INTERLEAVED ? 2 : 1;
    double frequencies[ROPE_MAX_PAIRS];
    rope_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.dtype = given->dtype, spec.layout = given->layout, spec.portable = given->portable;
    spec.base = rope_or(given->base, 10000);
    spec.head_dim = 2;
    if (rope_spec_fault(&spec))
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
        rope_plan plan;
        status = rope_init(&plan, &spec, NULL);
        if (status == ROPE_OK)
            status = rope_fill_table(&plan, &table, start);
    }
    return status;
}

static inline const char *rope_status_text(rope_status status) {
    static const char *const texts[] = {"ok",
                                        "the spec is not valid, or rope_init has not succeeded",
                                        "this scaling needs spec.seq_len",
                                        "the arguments are missing or contradict each other",
                                        "a position is out of range",
                                        "this build does not give the verified bits"};
    return (unsigned)status <= ROPE_WRONG_BITS ? texts[status] : "not a status";
}
