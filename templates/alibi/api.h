/* ALiBi's public calls. Each behaves as its namesake for the rotation does. */
#pragma once

#include "types.h"

static inline rope_status rope_alibi_init(rope_alibi_plan *plan, const rope_alibi_spec *spec);
static inline rope_status rope_alibi_apply(const rope_alibi_plan *plan,
                                           const rope_alibi_args *args);
static inline rope_status rope_alibi_apply_part(const rope_alibi_plan *plan,
                                                const rope_alibi_args *args, int ith, int nth);
static inline const char *rope_alibi_spec_fault(const rope_alibi_spec *spec);
static inline const char *rope_alibi_args_fault(const rope_alibi_plan *plan,
                                                const rope_alibi_args *args);
static inline const char *rope_alibi_kernel_name(const rope_alibi_plan *plan,
                                                 const rope_alibi_args *args);
