/* Runs the gate on candidates in child processes, so that nothing a kernel does can harm the run.
 */
#pragma once

#include "tune/candidate_set.h"

/* Gives each compiled candidate its outcome. Past `last_start`, only fallbacks and essential ones
 * are checked. A target whose fallback fails is marked as failed, with all its candidates. */
bool gating_check_candidates(candidate_set *set, uint64_t seed, int jobs, double last_start,
                             failure *why);

/* In a child: if a guard page is touched, says so in the report and exits. */
void gating_watch_guards(gate_report *report);
