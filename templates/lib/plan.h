/* From a spec to a plan: exact frequencies, the kernels that fit, and the table. */
#pragma once

#include "frequencies.h"
#include "series.h"

#define ROPE_ANGLE_FLOATS 2048          /* the buffer of angles that a call keeps on the stack */
#define ROPE_MAX_TABLE_BYTES (64 << 20) /* later positions are computed on the fly */

/* Splits a frequency into whole and fractional 2^-32 turns. The leading bits of the frequency and
 * of 2^32 / 2 pi are multiplied apart, which is exact, so this adds no error of its own. */
static inline void rope_set_frequency(rope_plan *plan, int pair, double radians) {
    const double scale_high = 683565272, scale_low = 3.5764315897822948;
    const double high = rope_from_bits(rope_bits_of(radians) >> 27 << 27);
    const double exact = rope_mul(high, scale_high);
    const double small =
        rope_add(rope_mul(rope_sub(radians, high), scale_high), rope_mul(radians, scale_low));
    const int64_t whole = rope_nearest(rope_add(exact, small));
    plan->whole[pair] = (uint32_t)whole;
    plan->fraction[pair] = (float)rope_add(rope_sub(exact, (double)whole), small);
}

static inline void rope_prepare_rotation(rope_plan *plan, const rope_spec *spec, float gain) {
    const int pairs = spec->rotary_dim / 2;
    double frequencies[ROPE_MAX_PAIRS];
    rope_frequencies(spec, frequencies);
    plan->head_dim = spec->head_dim;
    plan->rotary_dim = spec->rotary_dim;
    plan->rotary_offset = spec->rotary_offset;
    plan->series = rope_series_times(gain);
    plan->unit_series = rope_series_times(1);
    plan->pairs = gain == 1 ? spec->scaling.turning_pairs : pairs;
    plan->max_block = ROPE_ANGLE_FLOATS / (2 * rope_padded(pairs));
    for (int i = 0; i < rope_padded(pairs); i++) {
        const int axis = i < pairs ? rope_pair_axis(spec, i) : 0;
        rope_set_frequency(plan, i, i < pairs ? frequencies[i] : 0);
        plan->axis[i] = (uint32_t)axis;
        plan->axes = axis < plan->axes ? plan->axes : axis + 1;
    }
}

/* Fills in everything but the kernels and the table. rope_apply refuses a plan that failed here. */
static inline rope_status rope_prepare(rope_plan *plan, const rope_spec *given) {
    memset(plan, 0, offsetof(rope_plan, whole));
    if (rope_spec_fault(given))
        return ROPE_BAD_SPEC;
    if (rope_needs_seq_len(given) && !given->seq_len)
        return ROPE_NEEDS_SEQ_LEN;
    const rope_spec spec = rope_with_defaults(given);
    const double gain = rope_gain(&spec);
    plan->dtype = spec.dtype;
    plan->axes = 1;
    if (rope_is_alibi(&spec)) {
        plan->alibi_heads = spec.q_heads;
        plan->max_block = ROPE_ANGLE_FLOATS / (2 * ROPE_PAD);
        for (int head = 0; head < spec.q_heads; head++)
            plan->fraction[head] = (float)rope_mul(rope_alibi_slope(&spec, head), gain);
    } else {
        plan->layout = spec.layout;
        rope_prepare_rotation(plan, &spec, (float)gain);
    }
    return ROPE_OK;
}

/* The operation whose kernels can do this one's work. */
static inline rope_op rope_family(rope_op op) { return op <= ROPE_OP_SHIFT ? ROPE_OP_ROTATE : op; }

static inline int rope_fits(const rope_plan *plan, const rope_kernel *kernel) {
    return (!kernel->dtype || kernel->dtype == plan->dtype) && kernel->layout == plan->layout &&
           (!kernel->pairs ||
            (kernel->pairs == plan->pairs && kernel->distance == plan->rotary_dim / 2)) &&
           kernel->target->supported();
}

/* Whether the kernels listed before it take every call that this one would. */
static inline int rope_is_hidden(const rope_kernel *kernel, const rope_kernel *const *before,
                                 int count) {
    int64_t rows = kernel->min_rows; /* the fewest that are not known to be taken */
    for (int i = 0; i < count; i++)
        if (before[i]->min_rows <= rows && rows <= before[i]->max_rows) {
            if (before[i]->max_rows >= kernel->max_rows)
                return 1;
            rows = before[i]->max_rows + 1;
            i = -1;
        }
    return 0;
}

/* Lists for each operation the kernels that fit, in the order given, up to the first general one.
 * With `only`, kernels of other targets and tuned kernels are passed over. */
static inline void rope_choose(rope_plan *plan, const rope_kernel *kernels, size_t count, int cpu,
                               const rope_target *only) {
    int listed[ROPE_OPS] = {0};
    memset((void *)plan->kernels, 0, sizeof plan->kernels);
    for (const rope_kernel *kernel = kernels; kernel < kernels + count; kernel++) {
        const int general = !kernel->pairs && !kernel->min_rows;
        if ((kernel->cpu && kernel->cpu != cpu) || (only && (kernel->target != only || !general)) ||
            !rope_fits(plan, kernel))
            continue;
        if (general && !only && kernel->target->supported() == ROPE_IF_TUNED)
            continue;
        for (int op = 0; op < ROPE_OPS; op++) {
            const int serves = kernel->op == (rope_op)op || kernel->op == rope_family((rope_op)op);
            if (serves && listed[op] < ROPE_MAX_CHOICES - !general &&
                (general || !rope_is_hidden(kernel, plan->kernels[op], listed[op]))) {
                plan->kernels[op][listed[op]] = kernel;
                listed[op] = general ? ROPE_MAX_CHOICES : listed[op] + 1;
            }
        }
    }
}

/* Makes one kernel take every call of its family. */
static inline void rope_force(rope_plan *plan, const rope_kernel *kernel) {
    for (int op = 0; op < ROPE_OPS; op++)
        if (rope_family((rope_op)op) == rope_family(kernel->op)) {
            plan->kernels[op][0] = kernel;
            plan->kernels[op][1] = NULL;
        }
}

static inline const rope_kernel *rope_kernel_for(const rope_plan *plan, rope_op op, int64_t rows) {
    const rope_kernel *const *choice = plan->kernels[op];
    const rope_kernel *const *last = choice + ROPE_MAX_CHOICES - 1;
    while ((rows < (*choice)->min_rows || rows > (*choice)->max_rows) && choice < last && choice[1])
        choice++;
    return *choice;
}

/* The general kernel, unless one was forced. */
static inline const rope_kernel *rope_last_kernel(const rope_plan *plan, rope_op op) {
    return rope_kernel_for(plan, op, -1);
}

/* A kernel of the plan that reads a table, or NULL. */
static inline const rope_kernel *rope_tabled_kernel(const rope_plan *plan) {
    for (int op = 0; op < ROPE_OPS; op++)
        for (int i = 0; i < ROPE_MAX_CHOICES && plan->kernels[op][i]; i++)
            if (plan->kernels[op][i]->tabled)
                return plan->kernels[op][i];
    return NULL;
}

static inline size_t rope_row_bytes(const rope_plan *plan) {
    return 2 * sizeof(float) * (size_t)rope_padded(plan->pairs);
}

static inline int32_t rope_table_rows(const rope_plan *plan, const rope_spec *spec) {
    if (!rope_tabled_kernel(plan))
        return 0;
    return rope_min(spec->max_position ? spec->max_position : 8192,
                    (int)(ROPE_MAX_TABLE_BYTES / rope_row_bytes(plan)));
}

/* With room to align the table. */
static inline size_t rope_plan_table_bytes(const rope_plan *plan, const rope_spec *spec) {
    const size_t rows = (size_t)rope_table_rows(plan, spec);
    return rows ? rows * rope_row_bytes(plan) + 63 : 0;
}

/* Fills the table with the code that runs on the fly, so both give the same bits. */
static inline void rope_attach_table(rope_plan *plan, const rope_spec *spec, void *memory) {
    plan->table_rows = memory ? rope_table_rows(plan, spec) : 0;
    if (!plan->table_rows)
        return;
    const rope_target *target = rope_tabled_kernel(plan)->target;
    float *row = rope_align(memory);
    plan->table = row;
    for (int32_t position = 0; position < plan->table_rows; position++) {
        target->angles(plan, &plan->series, plan->pairs, &position, 1, 1, 0, row);
        row += 2 * rope_padded(plan->pairs);
    }
}
