/* A problem of ALiBi is a rope_alibi_spec with its defaults spelled out. */
#pragma once

#include "alibi/apply.h"
#include "alibi/probe.h"
#include "check/expected.h"

const alibi_calls *alibi_calls_of(subject who);
rope_status alibi_init(subject who, rope_alibi_plan *plan, const rope_alibi_spec *spec);

/* The reference, in long double: what becomes of one row of scores. */
expected_row *alibi_reference(const rope_alibi_spec *spec, const void *input, int keys, int head,
                              int64_t position);
