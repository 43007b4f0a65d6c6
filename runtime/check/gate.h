/* The gate: runs a subject on seeded trials, and compares every byte that it may have touched. */
#pragma once

#include "check/subject.h"

#include <stdbool.h>

/* What a rotated element may be off by, beyond its final rounding, in units of its pair's length.
 * A norm adds (width / 32 + 8) * 2^-24. */
#define GATE_NEAR_POSITION (1 << 24)
#define GATE_NEAR_BOUND 5e-7
#define GATE_FAR_BOUND 1.5e-6

typedef enum { GATE_NOT_RUN, GATE_PASSED, GATE_WRONG, GATE_OVERRUN } gate_verdict;

typedef struct {
    gate_verdict verdict;
    char detail[240];
    int64_t compared; /* elements */
    double error;    /* the largest, rounding included, over the pair's length, at near positions */
    uint64_t digest; /* of all output; equal for equal requests, whatever the subject or CPU */
} gate_report;

typedef struct {
    rope_spec spec;
    rope_op family;
    bool mixed; /* the subject has kernels of every family, so one call may need two */
    uint64_t seed;
    int trials;
    const int *tokens; /* further trials of these sizes, with the spec's heads; ends with 0 */
} gate_request;

/* Compares with the reference. */
void gate_run(subject who, gate_request request, gate_report *report);

/* Requires the very bits of `portable`, gate_run's report on the same request. That is stricter
 * than the reference and far quicker, so the reference serves only to explain a failure. */
void gate_run_like(subject who, gate_request request, const gate_report *portable,
                   gate_report *report);

/* Fails a passing report whose digest is not that of the portable kernel's report. */
void gate_require_bits(gate_report *report, const gate_report *portable);

/* Records a failure, unless one is recorded already. Returns false. */
bool gate_reject(gate_report *report, gate_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A spec that can run: its defaults spelled out, and a length for the schemes that need one. */
rope_spec gate_runnable(const rope_spec *spec);
