/* Fills a caller's table of cosines and sines. */
#pragma once

#include "angles.h"

/* Writes rows of floats into a table's type and step. */
static inline void rope_fill_rows(const rope_helpers *helpers, int step, rope_rows rows) {
    if (step != 2) {
        (rows.dst_dtype == ROPE_F32 ? helpers->copy : helpers->convert)(&rows);
        return;
    }
    uint16_t narrow[ROPE_MAX_PAIRS];
    for (; rows.rows > 0; rows.rows--, rows.src += rows.src_stride, rows.dst += rows.dst_stride)
        if (rows.dst_dtype == ROPE_F32) {
            for (ptrdiff_t i = 0; i < rows.count; i++)
                memcpy(rows.dst + 8 * i, rows.src + 4 * i, 4);
        } else {
            const rope_rows one =
                rope_rows_of(narrow, rows.dst_dtype, rows.src, ROPE_F32, rows.count);
            helpers->convert(&one);
            for (ptrdiff_t i = 0; i < rows.count; i++)
                memcpy(rows.dst + 4 * i, narrow + i, 2);
        }
}

static inline rope_status rope_rotation_fill(const rope_rotation *plan, const rope_table *table,
                                             int64_t start) {
    if (!plan || !plan->dtype)
        return ROPE_BAD_SPEC;
    if (!table || rope_table_fault(table))
        return ROPE_BAD_ARGS;
    if (start < INT32_MIN || start > plan->last_position ||
        table->rows - 1 > plan->last_position - start)
        return ROPE_BAD_POSITION;
    const rope_helpers *helpers =
        rope_helpers_of(rope_kernel_for(&plan->choices[ROPE_CALL_ROTATE], 1));
    const ptrdiff_t stride = rope_table_stride(plan, table);
    const int pairs = plan->rotary_dim / 2;
    float buffer[ROPE_ANGLE_FLOATS + ROPE_PAD];
    float *values = rope_align(buffer);
    int32_t positions[ROPE_MAX_BLOCK];
    for (int64_t row = 0; row < table->rows; row += plan->max_block) {
        rope_rows rows =
            rope_rows_of((char *)table->cos + row * stride, table->dtype ? table->dtype : ROPE_F32,
                         values, ROPE_F32, pairs);
        rows.rows =
            (int)(table->rows - row < plan->max_block ? table->rows - row : plan->max_block);
        rows.src_stride = 2 * (ptrdiff_t)sizeof(float) * rope_padded(pairs);
        rows.dst_stride = stride;
        for (int i = 0; i < rows.rows; i++)
            positions[i] = (int32_t)(start + row + i);
        helpers->angles(plan, &plan->series, pairs, positions, 1, rows.rows, 0, values);
        rope_fill_rows(helpers, table->step, rows);
        rows.src += rows.src_stride / 2, rows.dst = (char *)table->sin + row * stride;
        rope_fill_rows(helpers, table->step, rows);
    }
    return ROPE_OK;
}
