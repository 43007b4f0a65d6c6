/* The calls on a rope_spec, which go to the rotation or to ALiBi. */
#pragma once

#include "../alibi/init.h"
#include "../rotation/init.h"
#include "../rotation/permute.h"
#include "apply.h"
#include "spec.h"

static inline rope_status rope_init(rope_plan *plan, const rope_spec *spec, void *table) {
    if (!plan)
        return ROPE_BAD_ARGS;
    plan->is_alibi = rope_is_alibi(spec);
    if (!plan->is_alibi)
        return rope_rotation_init(&plan->of.rotation, spec, table);
    const rope_alibi_spec alibi = rope_alibi_spec_of(spec);
    return rope_alibi_init(&plan->of.alibi, &alibi);
}

static inline size_t rope_table_bytes(const rope_spec *spec) {
    return rope_is_alibi(spec) ? 0 : rope_rotation_table_bytes(spec);
}

static inline rope_status rope_convert_layout(const rope_spec *spec, rope_layout to, void *dst,
                                              const void *src, int heads, size_t row_bytes) {
    if (rope_is_alibi(spec))
        return ROPE_BAD_SPEC;
    return rope_permute_rows(spec, to, dst, src, heads, row_bytes);
}
