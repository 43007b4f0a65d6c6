#include "measure/workload.h"

#include "base/memory.h"
#include "base/random.h"
#include "check/element.h"
#include "check/gate.h"
#include "lib/plan.h"

#include <math.h>
#include <stdlib.h>

enum { PAGE = 4096, MALLOC_SKEW = 16, PATTERN = 4099 /* elements drawn; the rest repeat them */ };

static tensor_shape scenario_tensor(const scenario *what, bool is_key) {
    const rope_spec *spec = &what->spec;
    if (what->op == ROPE_OP_ALIBI)
        return (tensor_shape){
            is_key ? 0 : spec->q_heads, ALIBI_KEYS, 0, ALIBI_KEYS, spec->dtype, true};
    const bool narrow = is_key && what->shared_key, cached = is_key && what->op == ROPE_OP_PROLOGUE;
    tensor_shape shape = {.heads = narrow                      ? 1
                                   : is_key                    ? spec->kv_heads
                                   : what->op == ROPE_OP_SHIFT ? 0
                                                               : spec->q_heads,
                          .width = narrow ? spec->rotary_dim : spec->head_dim,
                          .offset = narrow ? 0 : spec->rotary_offset,
                          .touched = 2 * spec->scaling.turning_pairs,
                          .dst_dtype = cached && spec->dtype == ROPE_F32 ? ROPE_F16 : spec->dtype,
                          .in_place = what->op != ROPE_OP_COPY && !cached};
    if (what->op == ROPE_OP_COPY || what->op == ROPE_OP_PROLOGUE)
        shape.offset = 0, shape.touched = shape.width;
    return shape;
}

double scenario_traffic(const scenario *what, int tokens) {
    double bytes = 0;
    for (int is_key = 0; is_key < 2; is_key++) {
        const tensor_shape shape = scenario_tensor(what, is_key);
        bytes += (double)tokens * shape.heads * shape.touched *
                 (double)(rope_dtype_bytes(what->spec.dtype) + rope_dtype_bytes(shape.dst_dtype));
    }
    return bytes;
}

footprint scenario_footprint(const scenario *what, int tokens) {
    footprint touched = {0};
    for (int is_key = 0; is_key < 2; is_key++) {
        const tensor_shape shape = scenario_tensor(what, is_key);
        const double elements = (double)tokens * shape.heads * shape.touched;
        touched.elements += elements;
        touched.bytes +=
            elements * (double)(rope_dtype_bytes(what->spec.dtype) +
                                (shape.in_place ? 0 : rope_dtype_bytes(shape.dst_dtype)));
    }
    return touched;
}

double scenario_memory(const scenario *what, int tokens) {
    double bytes = ROPE_MAX_TABLE_BYTES;
    for (int is_key = 0; is_key < 2; is_key++) {
        const tensor_shape shape = scenario_tensor(what, is_key);
        bytes += (double)tokens * shape.heads * shape.width *
                 (double)rope_dtype_bytes(what->spec.dtype) * (shape.in_place ? 1 : 2);
    }
    return bytes;
}

static char *new_rows(workload *load, int index, size_t elements, rope_dtype dtype) {
    const size_t size = rope_dtype_bytes(dtype), bytes = elements * size;
    char *rows = memory_checked(aligned_alloc(PAGE, (bytes / PAGE + 2) * PAGE));
    for (size_t i = 0; i < elements && i < PATTERN; i++)
        element_set_bits(rows, (ptrdiff_t)i, dtype,
                         element_encode(random_signed(&load->random), dtype));
    for (size_t done = PATTERN * size; done < bytes; done *= 2)
        memcpy(rows + done, rows, done < bytes - done ? done : bytes - done);
    load->sizes[index] = bytes;
    return load->buffers[index] = rows;
}

static rope_tensor new_tensor(workload *load, bool is_key) {
    const tensor_shape shape = scenario_tensor(&load->what, is_key);
    load->shapes[is_key] = shape;
    const size_t elements = (size_t)load->args.tokens * shape.heads * shape.width;
    char *src = new_rows(load, is_key, elements, load->what.spec.dtype);
    const bool prologue = load->what.op == ROPE_OP_PROLOGUE;
    return (rope_tensor){
        .src = src,
        .dst = shape.in_place ? src : new_rows(load, 2 + is_key, elements, shape.dst_dtype),
        .heads = shape.heads,
        .slice_only = is_key && load->what.shared_key,
        .norm_weight = prologue ? load->weight : NULL,
        .dst_dtype = shape.dst_dtype,
        .slots = prologue && is_key ? load->slots : NULL};
}

void workload_skew(workload *load) {
    rope_tensor *tensors[] = {&load->args.q, &load->args.k};
    for (int i = 0; i < 2; i++) {
        tensors[i]->src = (const char *)tensors[i]->src + MALLOC_SKEW;
        tensors[i]->dst = (char *)tensors[i]->dst + MALLOC_SKEW;
    }
    for (int i = 0; i < COUNT_OF(load->buffers); i++)
        if (load->buffers[i])
            load->buffers[i] =
                memmove(load->buffers[i] + MALLOC_SKEW, load->buffers[i], load->sizes[i]);
}

void workload_open(workload *load, const scenario *what, int tokens, const rope_kernel *filler) {
    *load = (workload){.what = *what, .random = 1};
    rope_spec *spec = &load->what.spec;
    *spec = gate_runnable(spec);
    spec->attention_factor = what->op == ROPE_OP_ALIBI ? 1e-15 : 1;
    spec->max_position = INT32_MAX;

    load->tabled.table_rows = ALIBI_KEYS;
    if (filler && what->op != ROPE_OP_ALIBI) {
        rope_kernel tabled = *filler;
        tabled.tabled = 1;
        const subject who = {.kernel = &tabled};
        load->table = memory_checked(malloc(subject_table_bytes(who, spec)));
        subject_init(who, &load->tabled, spec, load->table);
    }
    load->positions = memory_zeroed(tokens, sizeof *load->positions);
    load->slots = memory_zeroed(tokens, sizeof *load->slots);
    load->weight = memory_zeroed(spec->head_dim, sizeof *load->weight);
    for (int i = 0; i < tokens; i++) {
        load->positions[i] = what->op == ROPE_OP_SHIFT ? -100 : i % load->tabled.table_rows;
        load->slots[i] = i;
    }
    for (int i = 0; i < spec->head_dim; i++)
        load->weight[i] = 1;
    load->args = (rope_args){.tokens = tokens,
                             .positions = load->positions,
                             .shift = what->op == ROPE_OP_SHIFT,
                             .keys = what->op == ROPE_OP_ALIBI ? ALIBI_KEYS : 0};
    load->args.q = new_tensor(load, false);
    load->args.k = new_tensor(load, true);
    if (what->op == ROPE_OP_UNALIGNED)
        workload_skew(load);
}

void workload_close(workload *load) {
    for (int i = 0; i < COUNT_OF(load->buffers); i++)
        if (load->buffers[i])
            free(load->buffers[i] - (uintptr_t)load->buffers[i] % PAGE);
    free(load->positions), free(load->slots), free(load->weight), free(load->table);
}

bool workload_plan(const workload *load, subject who, rope_plan *plan) {
    if (subject_init(who, plan, &load->what.spec, NULL) != ROPE_OK)
        return false;
    plan->table = load->tabled.table;
    plan->table_rows = plan->table ? load->tabled.table_rows : 0;
    return true;
}

void workload_advance(workload *load) {
    const int tokens = (int)load->args.tokens, starts = load->tabled.table_rows - tokens;
    if (starts < 1 || load->args.shift)
        return;
    const int32_t start = random_below(&load->random, starts);
    for (int i = 0; i < tokens; i++)
        load->positions[i] = start + i;
}

bool workload_is_sound(const workload *load) {
    const rope_dtype dtype = load->what.spec.dtype;
    const int index = load->sizes[0] ? 0 : 1;
    const int count = rope_min(PATTERN, (int)fmin(INT32_MAX, (double)load->sizes[index]) / 4);
    int tiny = 0;
    for (int i = 0; i < count; i++) {
        const double value = element_value(element_bits(load->buffers[index], i, dtype), dtype);
        if (!isfinite(value))
            return false;
        tiny += fabs(value) < 0x1p-100;
    }
    return tiny <= count / 2;
}
