/* ALiBi's descriptor, with its problems and the call that is timed. */
#include "ops/operation.h"

#include "base/names.h"
#include "base/text.h"
#include "front/spec.h"
#include "ops/alibi/problem.h"

#include <stdio.h>

enum { KEYS = 1024 };

typedef struct {
    workload base;
    rope_alibi_spec spec;
    rope_alibi_args args;
    int32_t *positions;
} alibi_workload;

static footprint measure(const scenario *what) {
    const rope_alibi_spec *spec = what->details;
    const double elements = (double)what->size * spec->heads * KEYS;
    const double bytes = elements * (double)rope_bytes(spec->dtype, 1);
    return (footprint){
        .elements = elements, .traffic = 2 * bytes, .working_set = bytes, .memory = bytes};
}

static void seek(workload *base, int32_t start) {
    for (int i = 0; i < base->what.size; i++)
        ((alibi_workload *)base)->positions[i] = start + i;
}

static void advance(workload *base) { seek(base, workload_next_start(base, KEYS)); }

static void open_workload(workload *base) {
    alibi_workload *load = (alibi_workload *)base;
    load->spec = *(const rope_alibi_spec *)base->what.details;
    load->spec.gain = load->spec.dtype == ROPE_F16 ? 1e-15 : 1; /* or repeated calls overflow */
    load->positions = workload_zeroed(base, base->what.size * sizeof *load->positions);
    char *scores = workload_rows(base, (size_t)measure(&base->what).elements, load->spec.dtype, 0);
    load->args =
        (rope_alibi_args){base->what.size, KEYS, scores, scores, .positions = load->positions};
    seek(base, 0);
}

static void run_apply(void *context, int ith, int nth) {
    const variant *self = context;
    const alibi_calls *calls = self->code;
    variant_insist(calls->apply_part(self->state, &((alibi_workload *)self->load)->args, ith, nth));
}

static void prepare(variant *self, subject who) {
    const alibi_workload *load = (alibi_workload *)self->load;
    self->state = workload_zeroed(self->load, sizeof(rope_alibi_plan));
    variant_insist(alibi_init(who, self->state, &load->spec));
    self->code = alibi_calls_of(who);
    self->kernel = alibi_calls_of(who)->kernel_name(self->state, &load->args);
    self->run = run_apply;
}

static void sample(const variant *of, int token, row_samples *into) {
    const alibi_workload *load = (alibi_workload *)of->load;
    const rope_alibi_spec *spec = &load->spec;
    for (int head = 0; head < spec->heads; head++) {
        char *row = (char *)load->args.dst +
                    rope_bytes(spec->dtype, ((ptrdiff_t)token * spec->heads + head) * KEYS);
        samples_add(into, alibi_reference(spec, row, KEYS, head, load->positions[token]), row,
                    spec->dtype);
    }
}

static void run_floor(void *context, int ith, int nth) {
    const variant *self = context;
    const alibi_workload *load = (alibi_workload *)self->load;
    const ptrdiff_t row = rope_bytes(load->spec.dtype, KEYS);
    floor_in_place(self, load->args.dst, load->args.tokens * load->spec.heads, row, row, ith, nth);
}

static const baseline baselines[] = {{MEMORY_FLOOR, .run = run_floor}, {0}};

static const workload_type scores_in_place = {
    sizeof(alibi_workload), measure, open_workload, advance, prepare, seek, sample, baselines};

static bool applies(const model *loaded) { return rope_is_alibi(&loaded->ropes[0].spec); }

static void list_problems(problem_list *list, const problem_request *request) {
    rope_alibi_spec spec = rope_alibi_spec_of(&request->model->ropes[0].spec);
    spec.gain = rope_or(spec.gain, 1);
    for (spec.dtype = ROPE_F32; spec.dtype <= ROPE_BF16; spec.dtype++) {
        if (!has_bit(request->dtypes, spec.dtype))
            continue;
        json *key = json_new_map(), *shape = json_new_map();
        json_set(key, "op", json_new_text("alibi"));
        json_set(key, "dtype", json_new_text(dtype_names[spec.dtype]));
        json_set(shape, "q_heads", json_new_int(spec.heads));
        json_set(shape, "keys", json_new_int(KEYS));
        const problem_draft draft = {key, shape, 0, &spec, sizeof spec, "tokens"};
        problem_add(list, request, draft, default_token_counts(request, &spec, 4096));
    }
}

static char *describe_shape(const json *record, const json *spec) {
    (void)spec;
    const json *shape = json_get(record, "shape");
    return text_format("%d heads with %d keys", json_int_at(shape, "q_heads"),
                       json_int_at(shape, "keys"));
}

static void print_advice(const model *loaded, const json *result) {
    (void)loaded, (void)result;
    puts("  - ALiBi rotates nothing: pass rows of scores as q, with args.keys, and no k");
}

static const bench_shape shapes[] = {{.name = "alibi", .model = "baichuan-13b"}, {0}};
static const char *const quick_cells[] = {"alibi/alibi/f32/half/1/aligned", NULL};
static const char *const more_cells[] = {"alibi/alibi/f32,bf16/half/1,16/aligned", NULL};

const operation alibi_operation = {
    .name = "alibi",
    .words = {"alibi"},
    .seconds = 45,
    .applies = applies,
    .list_problems = list_problems,
    .describe_shape = describe_shape,
    .print_advice = print_advice,
    .checks = &alibi_checks,
    .workload = &scores_in_place,
    .bench = &(const bench_plan){shapes, quick_cells, more_cells, {"dtype", "layout"}, NULL},
};
