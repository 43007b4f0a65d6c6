/* What the gate runs on a header's rotation. */
#include "base/memory.h"
#include "base/names.h"
#include "check/header_gate.h"
#include "front/apply.h"
#include "front/spec.h"
#include "ops/rotation/problem.h"

#include <stdio.h>

rope_spec rotation_runnable(const rope_spec *spec) {
    rope_spec runnable = rope_with_defaults(spec);
    const int64_t beyond = 2 * (int64_t)runnable.scaling.original_max_position + 1;
    if (!runnable.seq_len)
        runnable.seq_len = beyond < INT32_MAX ? beyond : INT32_MAX;
    return runnable;
}

const rotation_calls *rotation_calls_of(subject who) {
    static const rotation_calls own = {
        .apply_part = rope_apply_part, .apply = rope_apply, .kernel_name = rope_kernel_name};
    return who.kernel ? &own : who.header->operations[OPERATION_rotation].calls;
}

rope_status rotation_init(subject who, rope_plan *plan, const rope_spec *given, void *table) {
    rope_spec spec = *given;
    spec.portable = who.portable;
    if (!who.kernel)
        return rotation_calls_of(who)->init(plan, &spec, table);
    memset(plan, 0, offsetof(rope_plan, of));
    const rope_status status = rope_prepare(&plan->of.rotation, &spec);
    if (status == ROPE_OK) {
        rope_force_kernel(&plan->of.rotation, who.kernel);
        rope_attach_table(&plan->of.rotation, &spec, table);
    }
    return status;
}

size_t rotation_table_bytes(subject who, const rope_spec *spec) {
    if (!who.kernel)
        return rotation_calls_of(who)->table_bytes(spec);
    rope_plan plan;
    return rotation_init(who, &plan, spec, NULL) == ROPE_OK
               ? rope_plan_table_bytes(&plan.of.rotation, spec)
               : 0;
}

/* Random calls, and one at each size where the header changes kernels. The largest are cut down,
 * and a shift counts fewer heads, so check_kernel also runs each kernel by force. */
static void check_apply(header_gate *gate, rotation_problem problem) {
    const rope_spec *spec = &problem.spec;
    const rope_kernel_list list = gate->header->operations[OPERATION_rotation].kernels();
    const bool prologue = problem.kind == ROPE_CALL_PROLOGUE;
    const int64_t heads = spec->q_heads ? spec->q_heads + spec->kv_heads : 1;
    int sizes[ROPE_MAX_CHOICES + 2] = {1}, count = 1;
    for (const rope_kernel *kernel = list.first; kernel < list.end; kernel++)
        if (kernel->key[ROPE_KEY_DTYPE] == (int)spec->dtype &&
            kernel->key[ROPE_KEY_LAYOUT] == (int)spec->layout &&
            (kernel->key[ROPE_KEY_CALL] == ROPE_CALL_PROLOGUE) == prologue &&
            kernel->min_size > heads && count <= ROPE_MAX_CHOICES)
            sizes[count++] = (int)((kernel->min_size + heads - 1) / heads);
    char name[64];
    snprintf(name, sizeof name, "%s %s %s", prologue ? "prologue" : "rotate",
             dtype_names[spec->dtype], layout_names[spec->layout]);
    header_gate_check(gate, name, NULL,
                      (gate_request){rotation_run_trial, &problem, .sizes = sizes});
}

static void check_other_calls(header_gate *gate, const rope_spec *spec) {
    static const struct {
        const char *name;
        void (*run_trial)(const trial *one);
    } calls[] = {{"rope_fill_table", rotation_check_fill},
                 {"rope_fill_sinusoidal", rotation_check_sinusoid},
                 {"rope_convert_layout", rotation_check_permutation},
                 {"rope_args_fault", rotation_check_refusal}};
    const rotation_problem problem = {.spec = rotation_runnable(spec)};
    for (int i = 0; i < COUNT_OF(calls); i++)
        header_gate_check(gate, calls[i].name, NULL,
                          (gate_request){calls[i].run_trial, &problem, .trials = 6});
}

/* Together they have tails, slices, gains and several axes. */
static const rope_spec awkward_specs[] = {
    {.head_dim = 45, .rotary_dim = 34, .rotary_offset = 6, .attention_factor = 1.25},
    {.head_dim = 254, .mrope_section = {43, 42, 42}, .mrope_interleaved = 1},
    {.head_dim = 6, .scaling = {.type = ROPE_SCALING_PROPORTIONAL, .turning_pairs = 1}},
    {.head_dim = 112}}; /* an end of eight pairs has a loop of its own */

/* A model that does not rotate still has the calls, so an awkward spec stands in. */
static void check_calls(header_gate *gate) {
    for (int index = 0; index < gate->header->model_specs; index++) {
        const rope_spec given = gate->header->model_spec(index);
        rope_spec spec = rotation_runnable(rope_is_rotation(&given) ? &given : awkward_specs);
        check_other_calls(gate, &spec);
        for (spec.dtype = ROPE_F32; spec.dtype <= ROPE_BF16; spec.dtype++)
            for (spec.layout = ROPE_HALF; spec.layout <= ROPE_INTERLEAVED; spec.layout++) {
                check_apply(gate, (rotation_problem){spec, ROPE_CALL_ROTATE, .mixed = true});
                check_apply(gate, (rotation_problem){spec, ROPE_CALL_PROLOGUE, .mixed = true});
            }
    }
}

static void check_kernel(header_gate *gate, const rope_kernel *kernel) {
    const int *key = kernel->key;
    const bool any_width = key[ROPE_KEY_PAIRS] == ROPE_ANY;
    const rope_spec own_width = {
        .head_dim = 2 * key[ROPE_KEY_DISTANCE],
        .scaling = {.type = ROPE_SCALING_PROPORTIONAL, .turning_pairs = key[ROPE_KEY_PAIRS]}};
    for (int i = 0; i < (any_width ? COUNT_OF(awkward_specs) : 1); i++) {
        rotation_problem problem = {rotation_runnable(any_width ? &awkward_specs[i] : &own_width),
                                    .kind = key[ROPE_KEY_CALL]};
        const int some_dtype = ROPE_F32 + (i + key[ROPE_KEY_LAYOUT]) % 3;
        problem.spec.dtype = key[ROPE_KEY_DTYPE] == ROPE_ANY ? some_dtype : key[ROPE_KEY_DTYPE];
        problem.spec.layout = key[ROPE_KEY_LAYOUT];
        header_gate_check(gate, kernel->name, kernel,
                          (gate_request){rotation_run_trial, &problem, .seed = i});
    }
}

const operation_checks rotation_checks = {rotation_run_trial, check_calls, check_kernel};
