/* The full gate on a finished header: its public calls, and each kernel that this CPU runs. */
#pragma once

#include "check/gate.h"

typedef struct {
    uint64_t seed;
    int trials;   /* for each kernel and shape */
    int ith, nth; /* this process's share of the work */
} audit_request;

typedef struct {
    gate_report gate;  /* the first failure, or the totals */
    char current[128]; /* what is being checked */
    int kernels, unsupported;
    uint64_t public_digest; /* of the public calls' output: equal on every CPU and compiler */
} audit_report;

void audit_header(const header_api *header, audit_request request, audit_report *report);
