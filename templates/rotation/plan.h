/* From a spec to a plan: exact frequencies, the kernels that fit, and the table. */
#pragma once

#include "frequencies.h"
#include "series.h"

#define ROPE_ANGLE_FLOATS 2048          /* the buffer of angles that a call keeps on the stack */
#define ROPE_MAX_TABLE_BYTES (64 << 20) /* later positions are computed on the fly */

/* Splits a frequency into whole and fractional 2^-32 turns. The leading bits of the frequency and
 * of 2^32 / 2 pi are multiplied apart, which is exact, so this adds no error of its own. */
static inline void rope_set_frequency(rope_rotation *plan, int pair, double radians) {
    const double scale_high = 683565272, scale_low = 3.5764315897822948;
    const double high = rope_from_bits(rope_bits_of(radians) >> 27 << 27);
    const double exact = rope_mul(high, scale_high);
    const double small =
        rope_add(rope_mul(rope_sub(radians, high), scale_high), rope_mul(radians, scale_low));
    const int64_t whole = rope_nearest(rope_add(exact, small));
    plan->whole[pair] = (uint32_t)whole;
    plan->fraction[pair] = (float)rope_add(rope_sub(exact, (double)whole), small);
}

/* Fills in everything but the kernels and the table. A plan that fails here refuses every call. */
static inline rope_status rope_prepare(rope_rotation *plan, const rope_spec *given) {
    memset(plan, 0, offsetof(rope_rotation, whole));
    if (!given || rope_rotation_spec_fault(given))
        return ROPE_BAD_SPEC;
    if (rope_needs_seq_len(given) && !given->seq_len)
        return ROPE_NEEDS_SEQ_LEN;
    const rope_spec spec = rope_with_defaults(given);
    const float gain = (float)rope_gain(&spec);
    const int pairs = spec.rotary_dim / 2;
    double frequencies[ROPE_MAX_PAIRS];
    rope_frequencies(&spec, frequencies);
    plan->dtype = spec.dtype;
    plan->layout = spec.layout;
    plan->head_dim = spec.head_dim;
    plan->rotary_dim = spec.rotary_dim;
    plan->rotary_offset = spec.rotary_offset;
    plan->pairs = gain == 1 ? spec.scaling.turning_pairs : pairs; /* a gain moves every pair */
    plan->axes = 1;
    plan->max_block = ROPE_ANGLE_FLOATS / (2 * rope_padded(pairs));
    plan->last_position = rope_needs_seq_len(&spec) ? (int32_t)(spec.seq_len - 1) : INT32_MAX;
    plan->series = rope_series_times(gain);
    plan->unit_series = rope_series_times(1);
    for (int i = 0; i < rope_padded(pairs); i++) {
        const int axis = i < pairs ? rope_pair_axis(&spec, i) : 0;
        rope_set_frequency(plan, i, i < pairs ? frequencies[i] : 0);
        plan->axis[i] = (uint32_t)axis;
        plan->axes = axis < plan->axes ? plan->axes : axis + 1;
    }
    return ROPE_OK;
}

/* Each kind of call gets its own winners. Those of the rotation in place stand in behind them. */
static inline void rope_choose_kernels(rope_rotation *plan, rope_chooser *chooser) {
    int key[ROPE_KEY_FIELDS] = {0, plan->dtype, plan->layout, plan->pairs, plan->rotary_dim / 2};
    const rope_kernel *const *in_place = plan->choices[ROPE_CALL_ROTATE].kernels;
    memset(plan->choices, 0, sizeof plan->choices);
    const rope_kernel *kernel = chooser->list.first;
    for (; !rope_is_fallback(kernel); kernel++) {
        key[ROPE_KEY_CALL] = kernel->key[ROPE_KEY_CALL];
        if (rope_key_fits(kernel, key) && rope_may_run(chooser, kernel))
            rope_offer(&plan->choices[key[ROPE_KEY_CALL]], kernel);
    }
    for (int kind = 0; kind < ROPE_CALL_KINDS; kind++) {
        key[ROPE_KEY_CALL] = kind;
        if (kind == ROPE_CALL_ROTATE || kind == ROPE_CALL_PROLOGUE)
            rope_choose_from(kernel, &plan->choices[kind], chooser, key);
        else
            for (int i = 0; i < ROPE_MAX_CHOICES && in_place[i]; i++)
                rope_offer(&plan->choices[kind], in_place[i]);
    }
}

/* For a plan that then gets only the calls that this kernel can do. */
static inline void rope_force_kernel(rope_rotation *plan, const rope_kernel *kernel) {
    for (int kind = 0; kind < ROPE_CALL_KINDS; kind++)
        rope_force(&plan->choices[kind], kernel);
}

/* A kernel of the plan that reads a table, or NULL. */
static inline const rope_kernel *rope_tabled_kernel(const rope_rotation *plan) {
    for (int kind = 0; kind < ROPE_CALL_KINDS; kind++) {
        const rope_kernel *const *kernels = plan->choices[kind].kernels;
        for (int i = 0; i < ROPE_MAX_CHOICES && kernels[i]; i++)
            if (kernels[i]->schedule[ROPE_AXIS_TABLED])
                return kernels[i];
    }
    return NULL;
}

static inline size_t rope_angle_row_bytes(const rope_rotation *plan) {
    return 2 * sizeof(float) * (size_t)rope_padded(plan->pairs);
}

static inline int32_t rope_table_rows(const rope_rotation *plan, const rope_spec *spec) {
    if (!rope_tabled_kernel(plan))
        return 0;
    return rope_min(spec->max_position ? spec->max_position : 8192,
                    (int)(ROPE_MAX_TABLE_BYTES / rope_angle_row_bytes(plan)));
}

/* With room to align the table. */
static inline size_t rope_plan_table_bytes(const rope_rotation *plan, const rope_spec *spec) {
    const size_t rows = (size_t)rope_table_rows(plan, spec);
    return rows ? rows * rope_angle_row_bytes(plan) + 63 : 0;
}

/* Fills the table with the code that runs on the fly, so both give the same bits. */
static inline void rope_attach_table(rope_rotation *plan, const rope_spec *spec, void *memory) {
    plan->table_rows = memory ? rope_table_rows(plan, spec) : 0;
    if (!plan->table_rows)
        return;
    const rope_helpers *helpers = rope_helpers_of(rope_tabled_kernel(plan));
    float *row = rope_align(memory);
    plan->table = row;
    for (int32_t position = 0; position < plan->table_rows; position++) {
        helpers->angles(plan, &plan->series, plan->pairs, &position, 1, 1, 0, row);
        row += 2 * rope_padded(plan->pairs);
    }
}
