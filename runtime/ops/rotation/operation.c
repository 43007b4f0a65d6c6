/* The rotation's descriptor: its problems, and what it says of them. */
#include "ops/operation.h"

#include "base/names.h"
#include "base/text.h"
#include "front/spec.h"
#include "measure/figures.h"
#include "ops/rotation/workload.h"

#include <math.h>
#include <stdio.h>

#define CLEARLY_FASTER 1.1

/* Further words for --ops. They change only where angles come from, so they run, and are tuned, as
 * rotations in and out of place. */
enum { WORD_INVERSE = ROPE_CALL_KINDS, WORD_TABLES };

static bool applies(const model *loaded) { return rope_is_rotation(&loaded->ropes[0].spec); }

static bool is_wanted(const problem_request *request, const rotation_problem *details) {
    const rope_spec *spec = &details->spec;
    unsigned kinds = request->words;
    if (has_bit(kinds, WORD_INVERSE) || has_bit(kinds, WORD_TABLES))
        kinds |= 1U << ROPE_CALL_ROTATE | 1U << ROPE_CALL_COPY;
    if (!request->words)
        kinds = 1U << ROPE_CALL_ROTATE;
    if (!request->words && !request->brief && spec->dtype == ROPE_F32)
        kinds |= 1U << ROPE_CALL_UNALIGNED;
    return has_bit(kinds, details->kind) && has_bit(request->dtypes, spec->dtype) &&
           has_bit(request->layouts, spec->layout);
}

/* Specs that differ only in frequencies or head counts have the same key. */
static void add_problem(problem_list *list, const problem_request *request, int index,
                        const rotation_problem *details) {
    const rope_spec *spec = &details->spec;
    json *key = json_new_map(), *shape = json_new_map();
    json_set(key, "op", json_new_text(request->op->words[details->kind]));
    json_set(key, "dtype", json_new_text(dtype_names[spec->dtype]));
    json_set(key, "layout", json_new_text(layout_names[spec->layout]));
    json_set(key, "pairs", json_new_int(spec->scaling.turning_pairs));
    json_set(key, "distance", json_new_int(spec->rotary_dim / 2));
    json_set(shape, "head_dim", json_new_int(spec->head_dim));
    json_set(shape, "q_heads", json_new_int(spec->q_heads));
    json_set(shape, "kv_heads", json_new_int(details->shared_key ? 1 : spec->kv_heads));
    json_set(shape, "shared_key", json_new_bool(details->shared_key));
    const int most = details->kind == ROPE_CALL_SHIFT ? 32768 : 4096; /* a shift has only K */
    problem_add(list, request,
                (problem_draft){key, shape, index, details, sizeof *details, "tokens"},
                default_token_counts(request, details, most));
}

static void add_problems(problem_list *list, const problem_request *request, int index,
                         bool own_layout) {
    const model_rope *rope = &request->model->ropes[index];
    rotation_problem details = {rotation_runnable(&rope->spec), .shared_key = rope->shared_key};
    rope_spec *spec = &details.spec;
    if (!own_layout)
        spec->layout = spec->layout == ROPE_HALF ? ROPE_INTERLEAVED : ROPE_HALF;
    if ((float)rope_gain(spec) != 1) /* a gain moves the pairs that would stand still */
        spec->scaling.turning_pairs = spec->rotary_dim / 2;
    for (details.kind = 0; details.kind < ROPE_CALL_KINDS; details.kind++)
        for (spec->dtype = ROPE_F32; spec->dtype <= ROPE_BF16; spec->dtype++)
            if (is_wanted(request, &details))
                add_problem(list, request, index, &details);
}

/* The model's own layout comes first. */
static void list_problems(problem_list *list, const problem_request *request) {
    for (int index = 0; index < request->model->rope_count; index++)
        add_problems(list, request, index, true);
    for (int index = 0; index < request->model->rope_count; index++)
        add_problems(list, request, index, false);
}

static char *describe_shape(const json *record, const json *spec) {
    const json *key = json_get(record, "key"), *shape = json_get(record, "shape");
    const double width = json_number_at(shape, "head_dim"), pairs = json_number_at(key, "pairs"),
                 distance = json_number_at(key, "distance");
    char *text = text_format("%g+%g heads of %g", json_number_at(shape, "q_heads"),
                             json_number_at(shape, "kv_heads"), width);
    if (2 * distance != width)
        text_append(&text, ", rotary %g", 2 * distance);
    if (json_has(spec, "rotary_offset"))
        text_append(&text, " from %g", json_number_at(spec, "rotary_offset"));
    if (pairs != distance)
        text_append(&text, ", %g pairs rotate", pairs);
    if (json_true(json_get(shape, "shared_key")))
        text_append(&text, ", shared key");
    if (json_has(spec, "mrope_section") || json_has(spec, "pair_axes"))
        text_append(&text, ", M-RoPE");
    return text;
}

static bool differ_only_in_layout(const json *a, const json *b) {
    static const char *const fields[] = {"spec", "compiler", "core_kind"};
    const json *key = json_get(a, "key"), *other = json_get(b, "key");
    bool alike = a != b && json_text_is(other, "op", json_text_at(key, "op")) &&
                 json_text_is(other, "dtype", json_text_at(key, "dtype"));
    for (int i = 0; i < COUNT_OF(fields); i++)
        alike &= json_int_at(a, fields[i]) == json_int_at(b, fields[i]);
    return alike;
}

/* How much faster the other problem's header is, or 0 unless both were really searched and it is
 * nowhere clearly slower. Times are taken over the floor of their own rounds, to cancel drift. */
static double layout_gain(const json *own, const json *other) {
    const json *cases = json_get(own, "cases");
    double gain = 1;
    for (int i = 0; i < json_length(cases); i++) {
        const json *mine = json_at(cases, i), *theirs = json_at(json_get(other, "cases"), i);
        if (!json_true(json_get(mine, "searched")) || !json_true(json_get(theirs, "searched")) ||
            estimate_at(theirs, "floor_ratio").low > estimate_at(mine, "floor_ratio").high)
            return 0;
        gain *= estimate_at(mine, "floor_ratio").median / estimate_at(theirs, "floor_ratio").median;
    }
    return pow(gain, 1.0 / json_length(cases));
}

static void advise_on_layout(const model *loaded, const json *problems) {
    FOR_EACH_ITEM (own, problems) {
        const json *key = json_get(own, "key");
        if (!json_text_is(key, "layout",
                          layout_names[loaded->ropes[json_int_at(own, "spec")].spec.layout]))
            continue;
        FOR_EACH_ITEM (other, problems)
            if (differ_only_in_layout(own, other) && layout_gain(own, other) >= CLEARLY_FASTER)
                printf("  - %s in %s is %.2f times as fast here in the %s layout;\n"
                       "    rope_convert_layout permutes the Q and K weights to it\n",
                       json_text_at(key, "op"), json_text_at(key, "dtype"), layout_gain(own, other),
                       json_text_at(json_get(other, "key"), "layout"));
    }
}

static void print_if(bool applies_here, const char *advice) {
    if (applies_here)
        printf("  - %s\n", advice);
}

static void print_advice(const model *loaded, const json *result) {
    bool needs_length = false, shared_key = false, has_axes = false, skips_layers = false;
    for (const model_rope *rope = loaded->ropes; rope < loaded->ropes + loaded->rope_count;
         rope++) {
        needs_length |= rope_needs_seq_len(&rope->spec);
        shared_key |= rope->shared_key;
        has_axes |=
            rope->spec.pair_axes || rope->spec.mrope_section[1] || rope->spec.mrope_section[2];
    }
    for (int i = 0; i < loaded->layer_count; i++)
        skips_layers |= loaded->layer_ropes[i] < 0;
    printf("  - rope_model_spec gives the %s layout, which must be that of your weights\n",
           layout_names[loaded->ropes[0].spec.layout]);
    print_if(loaded->rope_count > 1, "layers differ: use rope_model_spec(rope_layer_spec(layer))");
    print_if(skips_layers, "do not rotate the layers for which rope_layer_spec gives -1");
    print_if(needs_length, "set spec.seq_len to the whole sequence's length before rope_init");
    print_if(shared_key, "for the one shared key, set k.heads = 1 and k.slice_only = 1");
    print_if(has_axes,
             "for images and video, give a position for each axis, with args.axis_stride");
    advise_on_layout(loaded, json_get(result, "problems"));
}

extern const bench_plan rotation_bench;

const operation rotation_operation = {
    .name = "rotation",
    .words = {[ROPE_CALL_ROTATE] = "rotate",
              [ROPE_CALL_UNALIGNED] = "unaligned",
              [ROPE_CALL_COPY] = "copy",
              [ROPE_CALL_SHIFT] = "shift",
              [ROPE_CALL_PROLOGUE] = "prologue",
              [WORD_INVERSE] = "inverse",
              [WORD_TABLES] = "tables"},
    .seconds = 45,
    .applies = applies,
    .list_problems = list_problems,
    .describe_shape = describe_shape,
    .print_advice = print_advice,
    .error_at = rotation_angle_error,
    .checks = &rotation_checks,
    .workload = &rotation_workload_type,
    .bench = &rotation_bench,
};
