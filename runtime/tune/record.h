/* Writes the parts of result.json; docs/results.md describes them. */
#pragma once

#include "measure/confirm.h"
#include "tune/contests.h"

#define RESULT_LINE_DEPTH 4 /* a candidate takes one line */

/* Everything known before the search, and an empty list of problems. */
json *record_begin(const settings *asked, const host *machine);

json *record_compiler(const compiler *cc, const target_list *targets);
json *record_problem(const contests *held, int compiler_index, int core_kind);

/* Adds the finished header's timings to a contest's record. */
void record_confirmation(json *contest, const confirmation *timed);
