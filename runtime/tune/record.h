/* Writes the parts of result.json; docs/results.md describes them. */
#pragma once

#include "measure/confirm.h"
#include "tune/ranking.h"
#include "tune/settings.h"

#define RESULT_LINE_DEPTH 4 /* a candidate takes one line */

/* Everything known before the search, and an empty list of problems. */
json *record_begin(const settings *asked, const host *machine);

json *record_today(void);
json *record_threading(int threads, int pay_from);
json *record_compiler(const compiler *cc, const target_list *targets);
json *record_problem(const ranking *ranked, int compiler_index, int core_kind);

/* Adds the finished header's timings to a case's record. */
void record_confirmation(json *record, const confirmation *timed);
