/* Fills a caller's table of cosines and sines. */
#pragma once

#include "angles.h"

/* Converts one row of floats into a table's type and step. */
static inline void rope_fill_row(const rope_target *target, const rope_table *table, char *row,
                                 const float *values, int count) {
    const rope_dtype dtype = table->dtype ? table->dtype : ROPE_F32;
    if (table->step != 2 && dtype == ROPE_F32) {
        memcpy(row, values, sizeof *values * (size_t)count);
    } else if (table->step != 2) {
        target->convert(row, dtype, values, ROPE_F32, 1, count, NULL, 1);
    } else if (dtype == ROPE_F32) {
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(row + 8 * i, values + i, 4);
    } else {
        uint16_t narrow[ROPE_MAX_PAIRS];
        target->convert(narrow, dtype, values, ROPE_F32, 1, count, NULL, 1);
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(row + 4 * i, narrow + i, 2);
    }
}

static inline rope_status rope_fill_table(const rope_plan *plan, const rope_table *table,
                                          int64_t start) {
    if (!plan || !plan->dtype || plan->alibi_heads)
        return ROPE_BAD_SPEC;
    if (!table || !rope_table_is_valid(table))
        return ROPE_BAD_ARGS;
    if (start < INT32_MIN || start > INT32_MAX || table->rows > (int64_t)INT32_MAX + 1 - start)
        return ROPE_BAD_POSITION;
    const rope_target *target = rope_kernel_for(plan, ROPE_OP_ROTATE, table->rows)->target;
    const ptrdiff_t stride = rope_table_stride(plan, table);
    const int pairs = plan->rotary_dim / 2;
    float buffer[2 * ROPE_MAX_PAIRS + ROPE_PAD];
    float *values = rope_align(buffer);
    for (int64_t row = 0; row < table->rows; row++) {
        const int32_t position = (int32_t)(start + row);
        target->angles(plan, &plan->series, pairs, &position, 1, 1, 0, values);
        rope_fill_row(target, table, (char *)table->cos + row * stride, values, pairs);
        rope_fill_row(target, table, (char *)table->sin + row * stride, values + rope_padded(pairs),
                      pairs);
    }
    return ROPE_OK;
}
