/* What the gate runs on a header's attention. */
#include "attention/apply.h"
#include "check/header_gate.h"
#include "ops/attention/problem.h"

const attention_calls *attention_calls_of(subject who) {
    static const attention_calls own = {.scratch = rope_attention_scratch,
                                        .attend = rope_attend,
                                        .store = rope_attend_store,
                                        .part = rope_attend_part,
                                        .merge = rope_attend_merge,
                                        .kernel_name = rope_attention_kernel_name};
    return who.kernel ? &own : who.header->operations[OPERATION_attention].calls;
}

rope_status attention_init(subject who, rope_attention_plan *plan,
                           const rope_attention_spec *given) {
    rope_attention_spec spec = *given;
    spec.portable = who.portable;
    if (!who.kernel)
        return attention_calls_of(who)->init(plan, &spec);
    const rope_status status = rope_attention_prepare(plan, &spec);
    rope_attention_force(plan, who.kernel);
    return status;
}

subject attention_rotator(subject who) {
    static rope_kernel stand_in; /* only its helpers run, to fill the table */
    if (!who.kernel)
        return who;
    stand_in.helpers = ((const rope_attention_helpers *)who.kernel->helpers)->rotation;
    stand_in.schedule[ROPE_AXIS_TABLED] = who.kernel->schedule[ROPE_AXIS_KEY_TABLE];
    return (subject){.kernel = &stand_in};
}

/* Calls of any spec; and at the model's width, calls with few and with many rows, which reach the
 * usual winners by the header's own choice. */
static void check_calls(header_gate *gate) {
    const attention_problem any = {0};
    header_gate_check(gate, "rope_attention_args_fault", NULL,
                      (gate_request){attention_check_refusals, &any, .trials = 1});
    for (int seed = 0; seed < 2; seed++)
        header_gate_check(gate, "rope_attend", NULL,
                          (gate_request){attention_run_trial, &any, .seed = seed});

    const rope_spec first = gate->header->model_spec(0);
    const rope_attention_spec given = {first.head_dim, .q_heads = first.q_heads,
                                       .kv_heads = first.kv_heads, .k_dtype = ROPE_F16};
    if (rope_attention_spec_fault(&given))
        return;
    attention_problem own = {.spec = rope_attention_defaults(&given)};
    for (own.tokens = 1; own.tokens <= ROPE_FEW_ROWS + 1; own.tokens += ROPE_FEW_ROWS)
        header_gate_check(
            gate, "rope_attend", NULL,
            (gate_request){attention_run_trial, &own, .trials = 1, .sizes = (const int[]){1, 0}});
}

/* The fields of the key are in the order that attention/job.h gives. */
static attention_problem problem_of(const rope_kernel *kernel) {
    const int *key = kernel->key;
    return (attention_problem){.spec = {.k_dtype = key[1],
                                        .v_dtype = key[2],
                                        .head_dim = key[3],
                                        .value_dim = key[4],
                                        .q_heads = key[5],
                                        .kv_heads = 1},
                               .tokens = rope_tiles_of(kernel)->many_rows ? ROPE_FEW_ROWS + 1 : 1,
                               .unrotated = key[0] >= ROPE_ATTENTION_KINDS};
}

/* A winner has been through the tuner's gate, so it gets half the trials, and an ordinary call. */
static void check_kernel(header_gate *gate, const rope_kernel *kernel) {
    const bool takes_any = kernel->key[0] == ROPE_ANY;
    const attention_problem problem = takes_any ? (attention_problem){0} : problem_of(kernel);
    header_gate_check(gate, kernel->name, kernel,
                      (gate_request){attention_run_trial, &problem, .seed = 2,
                                     .trials = takes_any ? 0 : (gate->trials + 1) / 2,
                                     .sizes = takes_any ? NULL : (const int[]){9, 0}});
}

const operation_checks attention_checks = {attention_run_trial, check_calls, check_kernel};
