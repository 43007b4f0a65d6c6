/* The full gate with no other part of the runtime, for builds that run under an emulator.
 * usage: gate TRIALS */
#include "check/header_gate.h"
#include "front/apply.h"
#include "rotation/probe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const header_api probed_header;

int main(int argc, char **argv) {
    const int trials = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 16;
    const rotation_calls *calls = probed_header.operations[OPERATION_rotation].calls;
    const rope_spec spec = probed_header.model_spec(0);
    rope_plan plan;
    header_gate gate = {.header = &probed_header, .seed = 1, .trials = trials, .nth = 1};
    header_gate_run(&gate);
    if (gate.total.verdict != GATE_PASSED || calls->init(&plan, &spec, NULL) != ROPE_OK) {
        fprintf(stderr, "%s\n", gate.total.detail);
        return 1;
    }
    printf("{\"digest\": \"%016" PRIx64 "\", \"compared\": %" PRId64
           ", \"kernels\": %d, \"active\": \"%s\"}\n",
           gate.public_digest, gate.total.compared, gate.kernels,
           plan.of.rotation.choices[ROPE_CALL_ROTATE].kernels[0]->name);
    return 0;
}
