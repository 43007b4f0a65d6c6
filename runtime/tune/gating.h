/* Runs the gate in child processes, so that nothing a kernel does can harm the run. */
#pragma once

#include "check/audit.h"
#include "tune/field.h"

/* Gives each compiled candidate its outcome. Past `last_start`, only general kernels are checked.
 * A target whose general kernel fails is marked as failed, with all its candidates. */
bool gating_check_field(field *candidates, uint64_t seed, int jobs, double last_start,
                        failure *why);

/* The full gate on a loaded header. Fails with the first fault. */
bool gating_check_header(const header_api *header, uint64_t seed, int trials, int jobs,
                         audit_report *total, failure *why);
