/* The full gate with no other part of the runtime, for builds that run under an emulator.
 * usage: audit TRIALS */
#include "check/audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const header_api probed_header;

int main(int argc, char **argv) {
    const int trials = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 16;
    const rope_spec spec = probed_header.model_spec(0);
    rope_plan plan;
    audit_report report;
    audit_header(&probed_header, (audit_request){.seed = 1, .trials = trials, .nth = 1}, &report);
    if (report.gate.verdict != GATE_PASSED || probed_header.init(&plan, &spec, NULL) != ROPE_OK) {
        fprintf(stderr, "%s\n", report.gate.detail);
        return 1;
    }
    printf("{\"digest\": \"%016" PRIx64 "\", \"compared\": %" PRId64
           ", \"kernels\": %d, \"active\": \"%s\"}\n",
           report.public_digest, report.gate.compared, report.kernels,
           plan.kernels[ROPE_OP_ROTATE][0]->name);
    return 0;
}
