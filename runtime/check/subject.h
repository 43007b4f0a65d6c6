/* What is checked or timed: one kernel under the runtime's copy of lib/, or a whole header. */
#pragma once

#include "probe/probe.h"

typedef struct {
    const rope_kernel *kernel; /* if NULL, */
    const header_api *header;  /* this header chooses for itself */
} subject;

size_t subject_table_bytes(subject who, const rope_spec *spec);
rope_status subject_init(subject who, rope_plan *plan, const rope_spec *spec, void *table);

typedef rope_status apply_function(const rope_plan *plan, const rope_args *args, int ith, int nth);
apply_function *subject_apply(subject who);
