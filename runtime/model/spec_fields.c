#include "model/spec_fields.h"

#include "base/names.h"
#include "front/spec.h"
#include "model/attention.h"

#include <string.h>

#define SCHEME(name) (1U << ROPE_SCALING_##name)
#define ROTATION (USE_ALIBI - 1)
#define ANY (ROTATION | USE_ALIBI)
#define HAS_LENGTH                                                                                 \
    (SCHEME(DYNAMIC) | SCHEME(QWEN_DYNAMIC) | SCHEME(YARN) | SCHEME(LONGROPE) | SCHEME(LLAMA3))
#define HAS_FACTOR (ROTATION & ~(SCHEME(DEFAULT) | SCHEME(QWEN_DYNAMIC) | SCHEME(CUSTOM)))

#define TOP(name) #name, offsetof(rope_spec, name)
#define SCALING(name) #name, offsetof(rope_spec, scaling.name)
#define LIST(name, uses, low, high)                                                                \
    {SCALING(name), SPEC_LIST, uses, low, high, offsetof(model_rope, name)}

const spec_field spec_fields[] = {
    {TOP(layout), SPEC_LAYOUT, ROTATION, 0, 0, 0},
    {TOP(head_dim), SPEC_INT, ANY, 2, ROPE_MAX_HEAD_DIM, 0},
    {TOP(rotary_dim), SPEC_INT, ROTATION, 2, ROPE_MAX_ROTARY_DIM, 0},
    {TOP(rotary_offset), SPEC_INT, ROTATION, 0, ROPE_MAX_HEAD_DIM - 2, 0},
    {TOP(q_heads), SPEC_INT, ANY, 1, MODEL_MAX_HEADS, 0},
    {TOP(kv_heads), SPEC_INT, ANY, 1, MODEL_MAX_HEADS, 0},
    {TOP(max_position), SPEC_INT, ANY, 1, INT32_MAX, 0},
    {TOP(base), SPEC_NUMBER, ROTATION, 1, 1e30, 0},
    {SCALING(type), SPEC_SCHEME, ROTATION, 0, 0, 0},
    {SCALING(factor), SPEC_NUMBER, HAS_FACTOR, 1e-3, 1e30, 0},
    {SCALING(original_max_position), SPEC_INT, HAS_LENGTH, 1, INT32_MAX, 0},
    {SCALING(low_freq_factor), SPEC_NUMBER, SCHEME(LLAMA3), 1e-3, 1e30, 0},
    {SCALING(high_freq_factor), SPEC_NUMBER, SCHEME(LLAMA3), 1e-3, 1e30, 0},
    {SCALING(beta_fast), SPEC_NUMBER, SCHEME(YARN), 1e-3, 1e30, 0},
    {SCALING(beta_slow), SPEC_NUMBER, SCHEME(YARN), 1e-3, 1e30, 0},
    {SCALING(mscale), SPEC_NUMBER, SCHEME(YARN), 0, 1e3, 0},
    {SCALING(mscale_all_dim), SPEC_NUMBER, SCHEME(YARN), 0, 1e3, 0},
    {SCALING(no_truncate), SPEC_SWITCH, SCHEME(YARN), 0, 0, 0},
    {SCALING(turning_pairs), SPEC_INT, SCHEME(PROPORTIONAL), 1, ROPE_MAX_PAIRS, 0},
    LIST(short_factor, SCHEME(LONGROPE), 1e-3, 1e30),
    LIST(long_factor, SCHEME(LONGROPE), 1e-3, 1e30),
    LIST(frequencies, SCHEME(CUSTOM), -1e3, 1e3),
    LIST(divisors, ROTATION, 1e-3, 1e30),
    {TOP(attention_factor), SPEC_NUMBER, ANY, 1e-6, 1e6, 0},
    {TOP(mrope_section), SPEC_SECTION, ROTATION, 0, ROPE_MAX_PAIRS, 0},
    {TOP(mrope_interleaved), SPEC_SWITCH, ROTATION, 0, 0, 0},
    {TOP(pair_axes), SPEC_AXES, ROTATION, 0, 0, 0},
    {TOP(alibi_max_bias), SPEC_NUMBER, USE_ALIBI, 1e-3, 64, 0},
    {0},
};

bool spec_uses(const rope_spec *spec, const spec_field *which) {
    return which->uses & (rope_is_alibi(spec) ? USE_ALIBI : 1U << spec->scaling.type);
}

void *spec_member(const rope_spec *spec, const spec_field *which) {
    return (char *)spec + which->offset;
}

pair_list *spec_list(model_rope *rope, const spec_field *which) {
    return (pair_list *)((char *)rope + which->list_offset);
}

json *spec_value(const rope_spec *spec, const spec_field *which) {
    if (!spec_uses(spec, which))
        return NULL;
    const int *ints = spec_member(spec, which);
    const double *number = spec_member(spec, which);
    const double *const *list = spec_member(spec, which);
    json *value = NULL;
    switch (which->kind) {
    case SPEC_LAYOUT:
        return json_new_text(layout_names[spec->layout]);
    case SPEC_SCHEME:
        return json_new_text(scheme_names[spec->scaling.type]);
    case SPEC_INT:
    case SPEC_SWITCH:
        return *ints ? json_new_int(*ints) : NULL;
    case SPEC_NUMBER:
        return *number != 0 ? json_new_number(*number) : NULL;
    case SPEC_SECTION:
        value = ints[0] || ints[1] || ints[2] ? json_new_list() : NULL;
        for (int i = 0; value && i < 3; i++)
            json_append(value, json_new_int(ints[i]));
        break;
    case SPEC_AXES:
        value = spec->pair_axes ? json_new_list() : NULL;
        for (int i = 0; value && i < spec->rotary_dim / 2; i++)
            json_append(value, json_new_int(spec->pair_axes[i]));
        break;
    case SPEC_LIST:
        value = *list ? json_new_list() : NULL;
        for (int i = 0; value && i < spec->rotary_dim / 2; i++)
            json_append(value, json_new_number((*list)[i]));
        break;
    }
    return value;
}

const char *spec_source(const model_rope *rope, const spec_field *which) {
    const char *source = json_text(json_get(rope->sources, which->name));
    return *source ? source : "default";
}

bool spec_scalars_equal(const rope_spec *a, const rope_spec *b) {
    static const size_t sizes[] = {[SPEC_LAYOUT] = sizeof a->layout,
                                   [SPEC_SCHEME] = sizeof a->scaling.type,
                                   [SPEC_INT] = sizeof(int),
                                   [SPEC_SWITCH] = sizeof(int),
                                   [SPEC_NUMBER] = sizeof(double),
                                   [SPEC_SECTION] = sizeof a->mrope_section,
                                   [SPEC_AXES] = 0,
                                   [SPEC_LIST] = 0};
    for (const spec_field *each = spec_fields; each->name; each++)
        if (memcmp(spec_member(a, each), spec_member(b, each), sizes[each->kind]) != 0)
            return false;
    return true;
}

bool spec_in_scaling(const spec_field *which) {
    return which->offset - offsetof(rope_spec, scaling) < sizeof(rope_scaling);
}

static json *spec_record(const rope_spec *spec) {
    json *record = json_new_map();
    for (const spec_field *each = spec_fields; each->name; each++) {
        json *value = spec_value(spec, each);
        if (value && each->kind == SPEC_SCHEME)
            json_set(record, "scaling", json_new_map());
        if (value)
            json_set(spec_in_scaling(each) ? json_get(record, "scaling") : record, each->name,
                     value);
    }
    return record;
}

json *model_record(const model *loaded) {
    json *record = json_new_map();
    json_set(record, "name", json_new_text(loaded->name));
    json *layers = json_set(record, "layers", json_new_list());
    for (int i = 0; i < loaded->layer_count; i++)
        json_append(layers, json_new_int(loaded->layer_ropes[i]));
    json *specs = json_set(record, "specs", json_new_list());
    for (int i = 0; i < loaded->rope_count; i++)
        json_append(specs, spec_record(&loaded->ropes[i].spec));
    if (loaded->attention_count)
        json_set(record, "attention", attention_record(loaded));
    return record;
}
