/* Reorders the rows of a Q or K projection between the two layouts. */
#pragma once

#include "../common/view.h"
#include "spec.h"

static inline rope_status rope_permute_rows(const rope_spec *given, rope_layout to, void *dst,
                                            const void *src, int heads, size_t row_bytes) {
    if (!given || rope_rotation_spec_fault(given))
        return ROPE_BAD_SPEC;
    const size_t bytes = (size_t)heads * (size_t)given->head_dim * row_bytes;
    const rope_span from_rows = {(uintptr_t)src, (uintptr_t)src + bytes};
    const rope_span to_rows = {(uintptr_t)dst, (uintptr_t)dst + bytes};
    if (!dst || !src || heads < 0 || rope_spans_meet(from_rows, to_rows) ||
        (unsigned)to > ROPE_INTERLEAVED)
        return ROPE_BAD_ARGS;
    const rope_spec spec = rope_with_defaults(given);
    const int pairs = spec.rotary_dim / 2;
    for (size_t head = 0; head < (size_t)heads; head++)
        for (int row = 0; row < spec.head_dim; row++) {
            int from = row - spec.rotary_offset;
            if (to != spec.layout && from >= 0 && from < spec.rotary_dim)
                from =
                    to == ROPE_HALF ? from % pairs * 2 + from / pairs : from % 2 * pairs + from / 2;
            const size_t first = head * (size_t)spec.head_dim;
            memcpy((char *)dst + (first + (size_t)row) * row_bytes,
                   (const char *)src + (first + (size_t)(from + spec.rotary_offset)) * row_bytes,
                   row_bytes);
        }
    return ROPE_OK;
}
