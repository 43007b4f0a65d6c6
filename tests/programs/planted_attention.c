/* Puts one fault between the gate and a header's attention, and prints what the gate says.
 * usage: planted_attention FAULT */
#include "check/header_gate.h"
#include "ops/attention/problem.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

extern const header_api probed_header;

static const attention_calls *honest;
static const char *fault;

static bool planted(const char *name) { return strcmp(fault, name) == 0; }

static rope_status faulty_init(rope_attention_plan *plan, const rope_attention_spec *given) {
    rope_attention_spec spec = *given;
    if (planted("scale") && spec.scale > 0 && spec.scale < 1)
        spec.scale *= 1.001;
    if (planted("window") && spec.window > 0)
        spec.window++;
    if (planted("softcap") && isfinite(spec.softcap))
        spec.softcap = 0;
    return honest->init(plan, &spec);
}

static rope_attention_args misread(const rope_attention_args *given) {
    rope_attention_args args = *given;
    if (planted("causality"))
        args.bidirectional = 1;
    if (planted("mask_heads"))
        args.mask.heads = 1;
    if (planted("sinks"))
        args.sinks = NULL;
    if (planted("slopes") && !args.slopes_scale_mask)
        args.slopes = NULL;
    if (planted("key_positions") && args.rotation && args.keys > 3)
        args.key_positions = NULL;
    if (planted("norm"))
        args.step.k_norm_weight = NULL;
    return args;
}

/* `out` starts with the first element of the output, whose lowest bit comes first. */
static void spoil(const rope_attention_plan *plan, const rope_attention_args *args) {
    const volatile char *v = args->v;
    char *out = args->out;
    if (planted("one_bit") && !plan->spec.portable && plan->spec.dtype == ROPE_F32 && *out)
        *out ^= 1;
    if (planted("hidden_cell") && plan->spec.dtype == ROPE_F32 && plan->spec.v_dtype == ROPE_F16)
        *(float *)args->out += v[1] == (char)0xff ? NAN : 0;
    if (planted("stray_write"))
        *(char *)args->q ^= 1;
    if (planted("past_scratch"))
        (void)((volatile char *)args->scratch)[args->scratch_bytes];
}

static rope_status faulty_attend(const rope_attention_plan *plan,
                                 const rope_attention_args *given) {
    const rope_attention_args args = misread(given);
    const rope_status status = honest->attend(plan, &args);
    if (status == ROPE_OK)
        spoil(plan, &args);
    else if (planted("late_refusal") && args.out)
        *(char *)args.out = 0;
    return status;
}

static rope_status faulty_store(const rope_attention_plan *plan, const rope_attention_args *given,
                                int ith, int nth) {
    const rope_attention_args args = misread(given);
    return honest->store(plan, &args, ith, nth);
}

static rope_status faulty_part(const rope_attention_plan *plan, const rope_attention_args *given,
                               int ith, int nth) {
    const rope_attention_args args = misread(given);
    return honest->part(plan, &args, ith, nth);
}

static rope_status faulty_merge(const rope_attention_plan *plan, const rope_attention_args *given,
                                int ith, int nth) {
    const rope_attention_args args = misread(given);
    const rope_status status = honest->merge(plan, &args, ith, nth);
    if (planted("threads") && status == ROPE_OK && ith == 1)
        *(char *)args.out ^= 1;
    return status;
}

int main(int argc, char **argv) {
    header_api header = probed_header;
    fault = argc > 1 ? argv[1] : "";
    honest = header.operations[OPERATION_attention].calls;
    attention_calls calls = *honest;
    calls.init = faulty_init, calls.attend = faulty_attend;
    calls.store = faulty_store, calls.part = faulty_part, calls.merge = faulty_merge;
    header.operations[OPERATION_attention].calls = &calls;
    header_gate gate = {.header = &header, .seed = 1, .trials = 48, .nth = 1};
    attention_checks.check_calls(&gate);
    puts(gate.total.detail);
    return 0;
}
