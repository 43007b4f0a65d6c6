/* The full gate on a finished header: its public calls, and each kernel that this CPU runs. */
#pragma once

#include "check/gate.h"

typedef struct {
    const header_api *header;
    uint64_t seed;
    int trials;   /* for each kernel and shape */
    int ith, nth; /* this process's share of the work */

    int runs;          /* so far, in all shares */
    gate_report total; /* the first failure, or the totals */
    char current[128]; /* what is being checked */
    int kernels, unsupported;
    uint64_t public_digest; /* of the public calls' output: equal on every CPU and compiler */
} header_gate;

/* An operation's part in the gate, which runtime/ops/NAME defines as NAME_checks. It needs only
 * libc, so that it also runs under emulators. The last two make calls of header_gate_check. */
typedef struct {
    void (*run_trial)(const trial *one);
    void (*check_calls)(header_gate *gate);
    void (*check_kernel)(header_gate *gate, const rope_kernel *kernel);
} operation_checks;

#define DECLARE_CHECKS(name) extern const operation_checks name##_checks;
ROPE_OPERATIONS(DECLARE_CHECKS)

/* Compares the portable kernels with the reference, and then `kernel` with their bits. If it is
 * NULL, the header chooses. The gate adds its own seed and, unless it is set, number of trials. */
void header_gate_check(header_gate *gate, const char *name, const rope_kernel *kernel,
                       gate_request request);

void header_gate_run(header_gate *gate);
