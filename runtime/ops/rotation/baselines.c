/* What the rotation is measured against. templates/rotation/baselines has the code that is compiled
 * for the host. */
#include "ops/rotation/workload.h"
#include "rotation/baselines/passes.h"

#include <stdio.h>
#include <string.h>

#define PASSES .source = "rotation/baselines/passes.c", .symbol = "passes"
#define PLAIN_LOOP                                                                                 \
    .source = "rotation/baselines/plain.c", .symbol = "plain_rotate", .defines = plain_defines,    \
    .applies = has_plain_loop, .prepare = prepare_plain, .run = run_plain

static const rotation_problem *problem_of(const scenario *what) { return what->details; }

static rotation_workload *load_of(const variant *self) { return (rotation_workload *)self->load; }

/* Q and K are rotated in place, and no more. */
static bool only_rotates(const scenario *what) {
    return problem_of(what)->kind <= ROPE_CALL_UNALIGNED &&
           (!what->job || scenario_is(what, "rotate"));
}

static bool has_floor(const scenario *what) {
    return !scenario_is(what, "untuned") && !scenario_is(what, "init");
}

static bool prepare_floor(variant *self, subject who) {
    (void)who;
    self->expect = load_of(self)->kind == ROPE_CALL_COPY ? EXPECT_SAME : EXPECT_NOTHING;
    return true;
}

static void run_floor(void *context, int ith, int nth) {
    const rotation_workload *load = load_of(context);
    const rope_dtype dtype = load->spec.dtype;
    for (const timed_tensor *tensor = load->tensors; tensor < load->tensors + 2; tensor++) {
        const ptrdiff_t rows = load->args.tokens * tensor->heads,
                        stride = rope_bytes(dtype, tensor->width);
        if (!tensor->in_place && tensor->dst_dtype == dtype)
            floor_copy(tensor->dst, tensor->src, rows, stride, ith, nth);
        else
            floor_in_place(context, tensor->src + rope_bytes(dtype, tensor->offset), rows,
                           rope_bytes(dtype, tensor->touched), stride, ith, nth);
    }
}

static bool converts_in_place(const scenario *what) {
    const bool in_place = only_rotates(what) || scenario_is(what, "inverse") ||
                          scenario_is(what, "tables") || scenario_is(what, "shift");
    return in_place && problem_of(what)->spec.dtype != ROPE_F32;
}

static void run_conversion(void *context, int ith, int nth) {
    (void)ith, (void)nth;
    const native_passes *passes = ((const variant *)context)->code;
    const rotation_workload *load = load_of(context);
    const rope_dtype dtype = load->spec.dtype;
    for (const timed_tensor *tensor = load->tensors; tensor < load->tensors + 2; tensor++) {
        const ptrdiff_t rows = load->args.tokens * tensor->heads;
        const bool whole = tensor->touched == tensor->width;
        passes->round_trip(tensor->src + rope_bytes(dtype, tensor->offset), whole ? 1 : rows,
                           tensor->touched * (whole ? rows : 1), rope_bytes(dtype, tensor->width),
                           dtype);
    }
}

static bool rotates_whole_heads(const scenario *what) {
    const rope_spec *spec = &problem_of(what)->spec;
    return only_rotates(what) && 2 * spec->scaling.turning_pairs == spec->head_dim;
}

static void run_compute_bound(void *context, int ith, int nth) {
    (void)ith, (void)nth;
    const native_passes *passes = ((const variant *)context)->code;
    const rotation_workload *load = load_of(context);
    for (const timed_tensor *tensor = load->tensors; tensor < load->tensors + 2; tensor++)
        passes->rotate(tensor->src, load->args.tokens * tensor->heads * tensor->width,
                       load->spec.dtype, load->spec.layout);
}

static bool has_plain_loop(const scenario *what) {
    const bool has_axes = what->job && problem_of(what)->spec.mrope_section[0];
    return only_rotates(what) && !scenario_is(what, "bhsd") && !has_axes;
}

static void plain_defines(const scenario *what, baseline_defines defines) {
    const rope_spec *spec = &problem_of(what)->spec;
    snprintf(defines[0], sizeof *defines, "-DDTYPE=%d", (int)spec->dtype);
    snprintf(defines[1], sizeof *defines, "-DINTERLEAVED=%d", (int)spec->layout);
    snprintf(defines[2], sizeof *defines, "-DPAIRS=%d", spec->scaling.turning_pairs);
    snprintf(defines[3], sizeof *defines, "-DDISTANCE=%d", spec->rotary_dim / 2);
}

static bool prepare_plain(variant *self, subject who) {
    return rotation_joint_table(load_of(self), who.header) != NULL;
}

static void run_plain(void *context, int ith, int nth) {
    void (*plain)(void *data, int tokens, int heads, int width, const int32_t *positions,
                  const float *table, ptrdiff_t row_floats);
    *(const void **)&plain = ((const variant *)context)->code;
    const rotation_workload *load = load_of(context);
    const ptrdiff_t first = load->args.tokens * ith / nth,
                    end = load->args.tokens * (ith + 1) / nth;
    for (const timed_tensor *tensor = load->tensors; tensor < load->tensors + 2; tensor++)
        plain(tensor->src + rope_bytes(load->spec.dtype,
                                       first * tensor->heads * tensor->width + tensor->offset),
              (int)(end - first), tensor->heads, tensor->width, load->positions + first,
              load->joint_table.cos, load->joint_table.row_stride);
}

static bool is_prologue(const scenario *what) { return scenario_is(what, "prologue"); }

static bool prepare_passes(variant *self, subject who) {
    rotation_caller *caller = self->state = rotation_caller_open(load_of(self), who);
    const timed_tensor *q = &caller->load->tensors[0], *k = &caller->load->tensors[1];
    caller->args.q = (rope_tensor){.src = q->src, .dst = q->src, .heads = q->heads};
    caller->args.k = (rope_tensor){.src = k->src, .dst = k->src, .heads = k->heads};
    return true;
}

/* The prologue as an engine without it would run: the norm, the rotation, then the K store. */
static void run_passes(void *context, int ith, int nth) {
    const native_passes *passes = ((const variant *)context)->code;
    const rotation_workload *load = load_of(context);
    const rope_dtype dtype = load->spec.dtype;
    for (const timed_tensor *tensor = load->tensors; tensor < load->tensors + 2; tensor++)
        passes->normalise(tensor->src, load->args.tokens * tensor->heads, tensor->width,
                          load->weight, dtype);
    rotation_run_caller(context, ith, nth);
    const timed_tensor *k = &load->tensors[1];
    const ptrdiff_t elements = load->args.tokens * k->heads * k->width;
    if (dtype == ROPE_F32)
        passes->narrow_to_f16(k->dst, k->src, elements);
    else
        memcpy(k->dst, k->src, rope_bytes(dtype, elements));
}

static bool is_init(const scenario *what) { return scenario_is(what, "init"); }

static bool prepare_init_with_table(variant *self, subject who) {
    rotation_workload_type.prepare(self, who);
    rotation_caller *caller = self->state;
    const size_t bytes = caller->calls->table_bytes(&problem_of(&self->load->what)->spec);
    caller->table = bytes ? workload_reserve(self->load, bytes) : NULL;
    return bytes > 0;
}

const baseline rotation_baselines[] = {
    {MEMORY_FLOOR, .applies = has_floor, .prepare = prepare_floor, .run = run_floor},
    {"convert", "conversion floor", PASSES, .is_floor = true, .applies = converts_in_place,
     .run = run_conversion, .expect = EXPECT_SAME, .stands_still = true},
    {"compute", "compute bound", PASSES, .is_floor = true, .applies = rotates_whole_heads,
     .run = run_compute_bound, .stands_still = true},
    {"plain", "plain loop", PLAIN_LOOP, .expect = EXPECT_EXACT},
    {"warm", "plain loop, warm row", PLAIN_LOOP, .expect = EXPECT_EXACT, .stands_still = true},
    {"passes", "separate passes", PASSES, .applies = is_prologue, .prepare = prepare_passes,
     .run = run_passes, .expect = EXPECT_EXACT},
    {"with_table", "init with a table", .applies = is_init, .prepare = prepare_init_with_table},
    {0},
};
