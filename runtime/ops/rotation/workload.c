#include "ops/rotation/workload.h"

#include "ops/rotation/reference.h"

enum { MALLOC_SKEW = 16, IMAGE_SIDE = 32, SHIFT_DELTA = -100 };

static timed_tensor tensor_of(const scenario *what, bool is_key) {
    const rotation_problem *problem = what->details;
    const rope_spec *spec = &problem->spec;
    const bool cached = is_key && problem->kind == ROPE_CALL_PROLOGUE;
    timed_tensor tensor = {.heads = is_key ? spec->kv_heads : spec->q_heads,
                           .width = spec->head_dim,
                           .offset = spec->rotary_offset,
                           .touched = 2 * spec->scaling.turning_pairs,
                           .dst_dtype = cached && spec->dtype == ROPE_F32 ? ROPE_F16 : spec->dtype,
                           .in_place = problem->kind != ROPE_CALL_COPY && !cached};
    if (is_key && problem->shared_key) {
        tensor.heads = 1;
        tensor.width = spec->rotary_dim;
        tensor.offset = 0;
    }
    if (!is_key && problem->kind == ROPE_CALL_SHIFT)
        tensor.heads = 0;
    if (scenario_is(what, "fill")) /* Q is the table: a token's one row has its cosines and sines */
        tensor.heads = !is_key;
    if (problem->kind == ROPE_CALL_COPY || problem->kind == ROPE_CALL_PROLOGUE) {
        tensor.offset = 0;
        tensor.touched = tensor.width;
    }
    return tensor;
}

static footprint measure(const scenario *what) {
    const rotation_problem *problem = what->details;
    footprint total = {.memory = 2.0 * ROPE_MAX_TABLE_BYTES};
    for (int is_key = 0; is_key < 2; is_key++) {
        const timed_tensor tensor = tensor_of(what, is_key);
        const double rows = (double)what->size * tensor.heads;
        const double read = rows * (double)rope_bytes(problem->spec.dtype, tensor.touched);
        const double written = rows * (double)rope_bytes(tensor.dst_dtype, tensor.touched);
        total.elements += rows * tensor.touched;
        total.traffic += read + written;
        total.working_set += tensor.in_place ? read : read + written;
        total.memory += rows * (double)rope_bytes(problem->spec.dtype, tensor.width) *
                        (tensor.in_place ? 1 : 2);
    }
    return total;
}

static void advance(workload *base) {
    rotation_workload *load = (rotation_workload *)base;
    const int32_t start = load->args.shift ? 0 : workload_next_start(base, load->table_rows);
    for (int i = 0; start && i < base->what.size; i++)
        load->positions[i] = start + i;
}

/* Timing needs weights of 1, which would hide from a check a variant that left them out. */
static void seek(workload *base, int32_t start) {
    rotation_workload *load = (rotation_workload *)base;
    const int32_t delta = start ? -start : SHIFT_DELTA;
    for (int i = 0; i < base->what.size; i++)
        load->positions[i] = load->args.shift ? delta : start + i % load->table_rows;
    for (int i = 0; i < load->spec.head_dim; i++)
        load->weight[i] = start ? 0.75F + (float)(i % 5) / 8 : 1;
}

static rope_tensor open_tensor(rotation_workload *load, bool is_key) {
    const scenario *what = &load->base.what;
    const rotation_problem *problem = what->details;
    timed_tensor *tensor = &load->tensors[is_key];
    *tensor = tensor_of(what, is_key);
    const size_t elements = (size_t)what->size * tensor->heads * tensor->width;
    const int skew =
        load->kind == ROPE_CALL_UNALIGNED || scenario_is(what, "malloc") ? MALLOC_SKEW : 0;
    tensor->src = workload_rows(&load->base, elements, load->spec.dtype, skew);
    tensor->dst = tensor->in_place ? tensor->src
                                   : workload_rows(&load->base, elements, tensor->dst_dtype, skew);
    rope_tensor made = {tensor->src, tensor->dst, tensor->heads,
                        .slice_only = is_key && problem->shared_key,
                        .dst_dtype = tensor->dst_dtype};
    if (load->kind != ROPE_CALL_PROLOGUE)
        return made;
    int32_t *slots = workload_zeroed(&load->base, what->size * sizeof *slots);
    for (int i = 0; i < what->size; i++)
        slots[i] = i;
    made.norm_weight = load->weight;
    made.slots = is_key ? slots : NULL;
    return made;
}

static void open_workload(workload *base) {
    rotation_workload *load = (rotation_workload *)base;
    const rotation_problem *problem = base->what.details;
    const int tokens = base->what.size;
    load->kind = problem->kind;
    load->spec = problem->spec;
    load->spec.attention_factor = 1;
    load->spec.max_position = INT32_MAX;
    load->spec.seq_len = INT32_MAX;
    load->table_rows = ROPE_MAX_TABLE_BYTES / (8 * rope_padded(load->spec.scaling.turning_pairs));
    load->positions = workload_zeroed(base, sizeof *load->positions * ROPE_MAX_AXES * tokens);
    load->weight = workload_zeroed(base, sizeof *load->weight * load->spec.head_dim);
    load->args = (rope_args){.tokens = tokens,
                             .positions = load->positions,
                             .order = scenario_is(&base->what, "bhsd") ? ROPE_BHSD : ROPE_BSHD,
                             .inverse = scenario_is(&base->what, "inverse"),
                             .shift = load->kind == ROPE_CALL_SHIFT};
    load->args.q = open_tensor(load, false);
    load->args.k = open_tensor(load, true);
    /* In the benchmark, M-RoPE's other two axes place each token in an image. */
    load->args.axis_stride = base->what.job && load->spec.mrope_section[0] ? tokens : 0;
    for (int i = 0; i < load->args.axis_stride; i++) {
        load->positions[tokens + i] = 5 + i / IMAGE_SIDE;
        load->positions[2 * tokens + i] = 7 + i % IMAGE_SIDE;
    }
    seek(base, 0);
}

ptrdiff_t rotation_row(const rotation_workload *load, bool is_key, rope_dtype dtype, int token,
                       int head) {
    const timed_tensor *tensor = &load->tensors[is_key];
    const ptrdiff_t row = load->args.order == ROPE_BHSD ? head * load->args.tokens + token
                                                        : (ptrdiff_t)token * tensor->heads + head;
    return rope_bytes(dtype, row * tensor->width);
}

/* Fills only the rows that calls reach, so that the rest takes no memory. */
static rope_table new_table(rotation_workload *load, const header_api *header, rope_dtype dtype,
                            bool joint) {
    const subject who = {.header = header};
    const int pairs = load->spec.rotary_dim / 2, tokens = (int)load->args.tokens;
    const ptrdiff_t rows = (ptrdiff_t)checked_starts[CHECKED_STARTS - 1] + tokens;
    const ptrdiff_t stride = joint ? 2 * rope_padded(pairs) : pairs;
    const ptrdiff_t to_sines = joint ? rope_padded(pairs) : rows * stride;
    char *cosines = workload_reserve(&load->base, rope_bytes(dtype, rows * stride + to_sines));
    rope_plan plan;
    variant_insist(rotation_init(who, &plan, &load->spec, NULL));
    for (int i = -1; i < CHECKED_STARTS; i++) {
        const int32_t start = i < 0 ? 0 : checked_starts[i];
        const char *first = cosines + rope_bytes(dtype, start * stride);
        const rope_table part = {
            first,  first + rope_bytes(dtype, to_sines),
            dtype,  1,
            stride, .rows = i < 0 ? rope_min(load->table_rows, (int)rows) : tokens};
        variant_insist(rotation_calls_of(who)->fill_table(&plan, &part, start));
    }
    return (rope_table){cosines, cosines + rope_bytes(dtype, to_sines), dtype, 1, stride, rows, 0};
}

const rope_table *rotation_joint_table(rotation_workload *load, const header_api *header) {
    if (!load->joint_table.cos)
        load->joint_table = new_table(load, header, ROPE_F32, true);
    return &load->joint_table;
}

const rope_table *rotation_split_table(rotation_workload *load, const header_api *header) {
    if (!load->split_table.cos)
        load->split_table = new_table(load, header, load->spec.dtype, false);
    return &load->split_table;
}

/* A table for each of a hundred candidates would not fit, so they share the first one's. */
static void plan_lone_kernel(rotation_workload *load, subject who, rope_plan *plan) {
    const size_t bytes = load->plans_table ? 0 : rotation_table_bytes(who, &load->spec);
    variant_insist(
        rotation_init(who, plan, &load->spec, bytes ? workload_reserve(&load->base, bytes) : NULL));
    if (bytes)
        load->plans_table = plan->of.rotation.table;
    plan->of.rotation.table = load->plans_table;
    plan->of.rotation.table_rows = load->plans_table ? load->table_rows : 0;
}

rotation_caller *rotation_caller_open(rotation_workload *load, subject who) {
    const scenario *what = &load->base.what;
    rotation_caller *caller = workload_zeroed(&load->base, sizeof *caller);
    caller->load = load;
    caller->calls = rotation_calls_of(who);
    caller->args = load->args;
    if (who.kernel) {
        plan_lone_kernel(load, who, &caller->plan);
        return caller;
    }
    const bool rotates = !scenario_is(what, "init") && !scenario_is(what, "fill");
    const size_t bytes = rotation_table_bytes(who, &load->spec);
    if (scenario_is(what, "tables"))
        caller->args.table = rotation_split_table(load, who.header);
    else if (rotates && bytes)
        caller->table = workload_reserve(&load->base, bytes);
    variant_insist(rotation_init(who, &caller->plan, &load->spec, caller->table));
    return caller;
}

void rotation_run_caller(void *context, int ith, int nth) {
    const rotation_caller *caller = ((const variant *)context)->state;
    variant_insist(caller->calls->apply_part(&caller->plan, &caller->args, ith, nth));
}

static void run_fill(void *context, int ith, int nth) {
    (void)ith, (void)nth;
    const rotation_caller *caller = ((const variant *)context)->state;
    const rope_spec *spec = &caller->load->spec;
    const char *cosines = caller->args.q.dst;
    const char *sines = cosines + rope_bytes(spec->dtype, spec->rotary_dim / 2);
    const rope_table table = {cosines,
                              sines,
                              spec->dtype,
                              .step = 1,
                              .row_stride = spec->head_dim,
                              .rows = caller->args.tokens};
    variant_insist(caller->calls->fill_table(&caller->plan, &table, caller->args.positions[0]));
}

static void run_init(void *context, int ith, int nth) {
    (void)ith, (void)nth;
    rotation_caller *caller = ((const variant *)context)->state;
    const rotation_problem *problem = caller->load->base.what.details;
    variant_insist(caller->calls->init(&caller->plan, &problem->spec, caller->table));
}

static void prepare(variant *self, subject who) {
    rotation_caller *caller = rotation_caller_open((rotation_workload *)self->load, who);
    self->state = caller;
    self->kernel = caller->calls->kernel_name(&caller->plan, &caller->args);
    self->run = scenario_is(&self->load->what, "fill") ? run_fill : rotation_run_caller;
    if (scenario_is(&self->load->what, "init")) {
        self->run = run_init;
        self->expect = EXPECT_NOTHING;
        self->stands_still = true;
    }
}

static void sample(const variant *of, int token, row_samples *into) {
    const rotation_workload *load = (const rotation_workload *)of->load;
    const rope_dtype dtype = load->spec.dtype;
    static reference truth;
    static token_angles angles;
    int64_t positions[ROPE_MAX_AXES];
    for (int axis = 0; axis < ROPE_MAX_AXES; axis++)
        positions[axis] = load->positions[axis * load->args.axis_stride + token];
    reference_init(&truth, &load->spec);
    reference_token(&angles, &truth, &load->args, positions, 0);
    for (int is_key = 0; is_key < 2; is_key++) {
        const timed_tensor *tensor = &load->tensors[is_key];
        for (int head = 0; head < tensor->heads; head++) {
            char *src = tensor->src + rotation_row(load, is_key, dtype, token, head);
            /* A row of a table is what the rotation makes of pairs of (1, 0). */
            for (int i = 0; scenario_is(&load->base.what, "fill") && i < tensor->width; i++)
                element_set(src, i, dtype, 2 * i < tensor->width);
            const expected_row *row =
                of->expect == EXPECT_SAME
                    ? expect_copy(src, dtype, tensor->width)
                    : reference_row(&angles, is_key ? &load->args.k : &load->args.q, src);
            samples_add(into, row,
                        tensor->dst + rotation_row(load, is_key, tensor->dst_dtype, token, head),
                        tensor->dst_dtype);
        }
    }
}

const workload_type rotation_workload_type = {
    sizeof(rotation_workload), measure, open_workload, advance, prepare, seek, sample,
    rotation_baselines};
