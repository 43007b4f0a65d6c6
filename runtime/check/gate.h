/* The gate: runs a subject on seeded trials, and compares every byte that it may have touched. */
#pragma once

#include "probe.h"

#include <stdbool.h>

/* What is checked or timed. */
typedef struct {
    const rope_kernel *kernel; /* under the runtime's own copy of the operation; or, if NULL, */
    const header_api *header;  /* the public calls of this header */
    bool portable;             /* which is to use only its portable kernels */
} subject;

typedef enum { GATE_NOT_RUN, GATE_PASSED, GATE_WRONG, GATE_OVERRUN } gate_verdict;

typedef struct {
    gate_verdict verdict;
    char detail[240];
    int64_t compared; /* elements */
    double error;     /* the largest, rounding included, as a share of what the bound refers to */
    uint64_t digest;  /* of all output; equal for equal requests, whatever the subject or CPU */
} gate_report;

/* One call for an operation to draw, make and check. */
typedef struct {
    subject who;
    const void *details; /* the operation's own account of the problem */
    int number;          /* the styles of call go round with it */
    int size;            /* not 0: an ordinary call of this size, with no options */
    uint64_t *random;
    bool with_reference; /* false: only digest the output, and check what lies around it */
    gate_report *report;
} trial;

typedef struct {
    void (*run_trial)(const trial *one); /* takes its buffers from the arena */
    const void *details;
    uint64_t seed;
    int trials;
    const int *sizes; /* of further trials; ends with 0, and may be NULL */
} gate_request;

/* Compares with the reference. */
void gate_run(subject who, gate_request request, gate_report *report);

/* Requires the very bits of `portable`, gate_run's report on the same request. That is stricter
 * than the reference and far quicker, so the reference serves only to explain a failure. */
void gate_run_like(subject who, gate_request request, const gate_report *portable,
                   gate_report *report);

/* Records a failure, unless one is recorded already. Returns false. */
bool gate_reject(gate_report *report, gate_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails the trial unless its call gave ROPE_OK. */
bool gate_expect_ok(const trial *one, rope_status status);
