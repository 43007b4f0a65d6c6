#include "check/header_gate.h"

#include <stdio.h>

#define LIST_CHECKS(name) &name##_checks,
static const operation_checks *const all_checks[] = {ROPE_OPERATIONS(LIST_CHECKS)};

/* Whether the next piece of work is this process's, and still worth doing. */
static bool begin(header_gate *gate, const char *name) {
    if (gate->runs++ % gate->nth != gate->ith || gate->total.verdict > GATE_PASSED)
        return false;
    snprintf(gate->current, sizeof gate->current, "%s", name);
    return true;
}

void header_gate_check(header_gate *gate, const char *name, const rope_kernel *kernel,
                       gate_request request) {
    if (!begin(gate, name))
        return;
    request.seed += gate->seed;
    request.trials = request.trials ? request.trials : gate->trials;
    gate_report portable, report;
    gate_run((subject){.header = gate->header, .portable = true}, request, &portable);
    gate_run_like((subject){.kernel = kernel, .header = gate->header}, request, &portable, &report);
    gate->total.compared += report.compared;
    gate->public_digest += kernel ? 0 : report.digest;
    if (report.verdict != GATE_PASSED)
        gate_reject(&gate->total, report.verdict, "%.80s: %.150s", name, report.detail);
}

static void check_layers(header_gate *gate) {
    const header_api *header = gate->header;
    for (int layer = 0; layer < header->model_layers; layer++)
        if (header->layer_spec(layer) < -1 || header->layer_spec(layer) >= header->model_specs)
            gate_reject(&gate->total, GATE_WRONG, "rope_layer_spec(%d) is not a spec", layer);
}

void header_gate_run(header_gate *gate) {
    for (int op = 0; op < OPERATION_COUNT; op++) {
        const rope_kernel_list list = gate->header->operations[op].kernels();
        all_checks[op]->check_calls(gate);
        for (const rope_kernel *kernel = list.first; kernel < list.end; kernel++)
            if (kernel->target->supported()) {
                all_checks[op]->check_kernel(gate, kernel);
                gate->kernels++;
            } else {
                gate->unsupported++;
            }
    }
    check_layers(gate);
    if (begin(gate, "rope_self_test") && gate->header->self_test() != ROPE_OK)
        gate_reject(&gate->total, GATE_WRONG, "rope_self_test failed");
    if (!gate->total.compared)
        gate_reject(&gate->total, GATE_WRONG, "nothing was compared");
    if (gate->total.verdict == GATE_NOT_RUN)
        gate->total.verdict = GATE_PASSED;
}
