#include "model/print.h"

#include "base/names.h"
#include "front/spec.h"
#include "model/attention.h"
#include "model/spec_fields.h"

#include <stdlib.h>
#include <string.h>

/* The spec for sequences of this length; 0 stands for the trained length. */
static rope_spec spec_at(const model_rope *rope, int64_t seq_len) {
    rope_spec spec = rope->spec;
    if (rope_needs_seq_len(&spec))
        spec.seq_len = seq_len ? seq_len : spec.scaling.original_max_position;
    return spec;
}

static const char *name_at(const model_rope *rope, const rope_spec *spec) {
    if (spec->scaling.type != ROPE_SCALING_LONGROPE || strcmp(rope->name, "default") != 0)
        return rope->name;
    return spec->seq_len > spec->scaling.original_max_position ? "long" : "short";
}

/* A rotation's frequencies or ALiBi's slopes. Returns their count. */
static int compute_rates(const rope_spec *spec, double rates[ROPE_MAX_PAIRS]) {
    _Static_assert(ROPE_MAX_ALIBI_HEADS <= ROPE_MAX_PAIRS, "one array serves both");
    if (!rope_is_alibi(spec)) {
        rope_frequencies(spec, rates);
        return spec->rotary_dim / 2;
    }
    const rope_alibi_spec alibi = rope_alibi_spec_of(spec);
    for (int head = 0; head < spec->q_heads; head++)
        rates[head] = rope_alibi_slope(&alibi, head);
    return spec->q_heads;
}

static json *rates_record(const rope_spec *spec) {
    double rates[ROPE_MAX_PAIRS] = {0};
    const int count = compute_rates(spec, rates);
    json *list = json_new_list();
    for (int i = 0; i < count; i++)
        json_append(list, json_new_number(rates[i]));
    return list;
}

static json *layers_record(const model *loaded, const int *indices, int index) {
    json *layers = json_new_list();
    for (int layer = 0; layer < loaded->layer_count; layer++)
        if (indices[layer] == index)
            json_append(layers, json_new_int(layer));
    return layers;
}

static void record_axes(json *record, const rope_spec *spec) {
    const int *section = spec->mrope_section;
    if (section[0] || section[1] || section[2]) {
        json *counts = json_set(record, "mrope_section", json_new_list());
        for (int axis = 0; axis < 3; axis++)
            json_append(counts, json_new_int(section[axis]));
        json_set(record, "mrope_interleaved", json_new_bool(spec->mrope_interleaved));
    } else if (!spec->pair_axes) {
        return;
    }
    json *list = json_set(record, "mrope_axes", json_new_list());
    for (int pair = 0; pair < spec->rotary_dim / 2; pair++)
        json_append(list, json_new_int(rope_pair_axis(spec, pair)));
}

static json *rope_record(const model *loaded, int index, int64_t seq_len) {
    const model_rope *rope = &loaded->ropes[index];
    const rope_spec spec = spec_at(rope, seq_len);
    json *record = json_new_map();
    json_set(record, "name", json_new_text(name_at(rope, &spec)));
    json_set(record, "layout", json_new_text(layout_names[spec.layout]));
    json_set(record, "head_dim", json_new_int(spec.head_dim));
    json_set(record, "rotary_dim", json_new_int(spec.rotary_dim));
    json_set(record, "rotary_offset", json_new_int(spec.rotary_offset));
    json_set(record, "q_heads", json_new_int(spec.q_heads));
    json_set(record, "kv_heads", json_new_int(spec.kv_heads));
    json_set(record, "max_position", json_new_int(spec.max_position));
    json_set(record, "scaling", json_new_text(scheme_names[spec.scaling.type]));
    json_set(record, "theta", json_new_number(spec.base));
    json_set(record, "attention_factor", json_new_number(rope_gain(&spec)));
    json_set(record, "output_permutation",
             json_new_text(rope->deinterleaves ? "deinterleave" : "none"));
    json_set(record, "layers", layers_record(loaded, loaded->layer_ropes, index));
    if (rope->shared_key) {
        json_set(record, "rotated_k_heads", json_new_int(1));
        json_set(record, "softmax_scale", json_new_number(rope->softmax_scale));
    }
    if (spec.seq_len)
        json_set(record, "seq_len", json_new_int(spec.seq_len));
    record_axes(record, &spec);
    json_set(record, "inv_freq", rates_record(&spec));
    return record;
}

static json *layer_attention_record(const model *loaded, int index) {
    const model_attention *attention = &loaded->attentions[index];
    json *record = attention_spec_record(&attention->spec);
    json_set(record, "bidirectional", json_new_bool(attention->bidirectional));
    json_set(record, "sinks", json_new_bool(attention->sinks));
    json_set(record, "alibi", json_new_bool(attention->alibi));
    if (attention->latent_dim) {
        json *absorbed = json_set(record, "absorbed", json_new_map());
        json_set(absorbed, "kv_heads", json_new_int(1));
        json_set(absorbed, "head_dim", json_new_int(attention->latent_dim + attention->shared_dim));
        json_set(absorbed, "value_dim", json_new_int(attention->latent_dim));
    }
    json_set(record, "left_to_engine", json_keys(loaded->left_to_engine));
    json_set(record, "layers", layers_record(loaded, loaded->layer_attentions, index));
    return record;
}

void model_print_json(const model *loaded, int64_t seq_len) {
    json *all = json_new_map();
    const rope_spec *first = &loaded->ropes[0].spec;
    if (rope_is_alibi(first)) {
        json *alibi = json_set(all, "alibi", json_new_map());
        json_set(alibi, "heads", json_new_int(first->q_heads));
        json_set(alibi, "max_bias", json_new_number(first->alibi_max_bias));
        json_set(alibi, "max_position", json_new_int(first->max_position));
        json_set(alibi, "layers", layers_record(loaded, loaded->layer_ropes, 0));
        json_set(alibi, "slopes", rates_record(first));
    } else {
        json *ropes = json_set(all, "ropes", json_new_list());
        for (int i = 0; i < loaded->rope_count; i++)
            json_append(ropes, rope_record(loaded, i, seq_len));
    }
    json *attentions = json_set(all, "attention", json_new_list());
    for (int i = 0; i < loaded->attention_count; i++)
        json_append(attentions, layer_attention_record(loaded, i));
    if (!loaded->attention_count)
        json_set(all, "attention_refusal", json_new_text(loaded->attention_refusal.text));
    char *text = json_pretty(all, 3);
    fputs(text, stdout);
    free(text);
    json_free(all);
    model_print_remarks(stderr, loaded);
    if (!seq_len && rope_needs_seq_len(first))
        fputs("note: This is for the trained length; --seq-len shows another.\n", stderr);
}

/* As runs: "0-4, 6-10". */
static void print_layers(const model *loaded, const int *indices, int index) {
    const char *separator = "";
    for (int first = 0, end = 0; first < loaded->layer_count; first = end) {
        while (end < loaded->layer_count && indices[end] == indices[first])
            end++;
        if (indices[first] != index)
            continue;
        printf(end - first > 1 ? "%s%d-%d" : "%s%d", separator, first, end - 1);
        separator = ", ";
    }
    putchar('\n');
}

static void print_row(const char *name, const char *value, const char *source) {
    printf("  %-22s %-14s %s\n", name, value, source);
}

static void print_number(const char *name, double value, const char *source) {
    char text[32];
    snprintf(text, sizeof text, "%.10g", value);
    print_row(name, text, source);
}

static void print_field(const model_rope *rope, const spec_field *which) {
    json *value = spec_value(&rope->spec, which);
    const char *source = spec_source(rope, which);
    char length[32];
    snprintf(length, sizeof length, "%d values", json_length(value));
    if (json_kind_of(value) == JSON_STRING)
        print_row(which->kind == SPEC_SCHEME ? "scaling" : which->name, json_text(value), source);
    else if (json_kind_of(value) == JSON_NUMBER)
        print_number(which->name, json_number(value), source);
    else if (value)
        print_row(which->name, which->kind == SPEC_SECTION ? json_compact(value) : length, source);
    json_free(value);
}

static void print_rates(const rope_spec *spec) {
    double rates[ROPE_MAX_PAIRS];
    const int count = compute_rates(spec, rates);
    printf("  %-22s", rope_is_alibi(spec) ? "slopes" : "frequencies");
    for (int i = 0; i < count; i++)
        if (i < 3 || i == count - 1)
            printf("%s %.6g", i > 3 ? " ..." : "", rates[i]);
    printf(" (--json lists all %d)\n", count);
}

static void print_rope(const model *loaded, int index, int64_t seq_len) {
    const model_rope *rope = &loaded->ropes[index];
    const rope_spec spec = spec_at(rope, seq_len);
    const bool alibi = rope_is_alibi(&spec);
    printf("\nspec %d (%s), layers ", index, alibi ? "ALiBi, no rotation" : name_at(rope, &spec));
    print_layers(loaded, loaded->layer_ropes, index);
    for (const spec_field *each = spec_fields; each->name; each++)
        print_field(rope, each);
    if (spec.seq_len)
        print_number("seq_len", (double)spec.seq_len,
                     seq_len ? "--seq-len" : "the trained length; --seq-len shows another");
    if (!alibi && spec.attention_factor == 0)
        print_number("attention_factor", rope_gain(&spec), "follows from the scaling");
    if (rope->shared_key) {
        print_row("rotated_k_heads", "1", "MLA: one key, just the slice, serves all heads");
        print_number("softmax_scale", rope->softmax_scale, "not applied: the engine's job");
    }
    if (rope->deinterleaves)
        print_row("output_permutation", "deinterleave",
                  "not applied: transformers' order, with equal scores");
    print_rates(&spec);
}

static void print_attention(const model *loaded, int index) {
    const model_attention *attention = &loaded->attentions[index];
    printf("\nattention %d, layers ", index);
    print_layers(loaded, loaded->layer_attentions, index);
    for (const attention_field *each = attention_fields; each->name; each++) {
        const double value = attention_value(&attention->spec, each);
        if (value != 0)
            print_number(each->name, value, attention_source(attention, each->name));
    }
    if (attention->bidirectional)
        print_row("args.bidirectional", "needed", attention_source(attention, "bidirectional"));
    if (attention->sinks)
        print_row("args.sinks", "needed", attention_source(attention, "sinks"));
    if (attention->alibi)
        print_row("args.slopes", "needed", "ALiBi");
    if (attention->latent_dim) {
        const char *source = attention_source(attention, "latent_dim");
        print_row("absorbed kv_heads", "1", "MLA's other form, with the same scale");
        print_number("absorbed head_dim", attention->latent_dim + attention->shared_dim,
                     "absorbed value_dim + rotary_dim");
        print_number("absorbed value_dim", attention->latent_dim, source);
    }
    json_member key = {0};
    while (json_next(loaded->left_to_engine, &key))
        print_row("left to the engine", "", key.key);
}

static void print_layers_without(const char *what, const model *loaded, const int *indices) {
    for (int layer = 0; layer < loaded->layer_count; layer++)
        if (indices[layer] < 0) {
            printf("\nno %s in layers ", what);
            print_layers(loaded, indices, -1);
            return;
        }
}

void model_print_report(const model *loaded, int64_t seq_len) {
    printf("%s\n", loaded->name);
    for (int i = 0; i < loaded->rope_count; i++)
        print_rope(loaded, i, seq_len);
    print_layers_without("rotation", loaded, loaded->layer_ropes);
    for (int i = 0; i < loaded->attention_count; i++)
        print_attention(loaded, i);
    if (loaded->attention_count)
        print_layers_without("attention", loaded, loaded->layer_attentions);
    else
        printf("\nattention not read: %s\n", loaded->attention_refusal.text);
    if (json_length(loaded->unused) || json_length(loaded->notes))
        putchar('\n');
    model_print_remarks(stdout, loaded);
}
