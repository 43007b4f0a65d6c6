#include "model/reader.h"

#include "base/names.h"
#include "base/text.h"
#include "model/spec_fields.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

reader reader_open(const char *file, const options *flags, model *into, failure *why) {
    into->family_is_known = true;
    return (reader){file, flags, into, why, false, json_new_map(), json_new_map(), json_new_map()};
}

bool reader_close(reader *in) {
    json_free(in->used);
    json_free(in->sources);
    json_free(in->flagged);
    return !in->failed;
}

void reader_refuse(reader *in, const char *format, ...) {
    if (in->failed)
        return;
    char text[sizeof in->why->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_copy_valid(in->why->text, sizeof in->why->text, text);
    in->failed = !fail(in->why, FAILED_INPUT, "%s: %s", in->file, in->why->text);
}

void reader_refuse_value(reader *in, field bad, const char *wanted) {
    char shown[64];
    text_copy_valid(shown, sizeof shown, bad.value ? json_compact(bad.value) : "missing");
    reader_refuse(in, "%s is %s; it must be %s", bad.origin, shown, wanted);
}

void reader_refuse_family(reader *in, field family, const char *reason) {
    reader_refuse(in, "%s is %s, which %s; choose another model, or " USE_FLAGS, family.origin,
                  json_text(family.value), reason);
}

field reader_required(reader *in, field given) {
    if (!given.value)
        reader_refuse(in, "%s is missing; add it, or " USE_FLAGS, given.origin);
    return given;
}

field reader_or_flag(reader *in, field given, const char *flag) {
    const char *text = option_text(in->flags, flag);
    if (given.value || !text || strchr(text, ','))
        return given;
    double number = 0;
    if (!in->failed && !option_number(in->flags, flag, 0, 1e30, &number, in->why))
        reader_refuse(in, "%s", in->why->text);
    if (!json_has(in->flagged, flag))
        json_set(in->flagged, flag, json_new_rounded(number, 15));
    field supplied = {.value = json_get(in->flagged, flag)};
    snprintf(supplied.origin, sizeof supplied.origin, "--%s", flag);
    return supplied;
}

field reader_needed(reader *in, field given, const char *flag) {
    if (!given.value && !option_text(in->flags, flag))
        reader_refuse(in, "%s is missing; add it, or give --%s", given.origin, flag);
    return reader_or_flag(in, given, flag);
}

void reader_name_model(reader *in, const char *name, const char *fallback) {
    for (const char *each = name; *each; each++)
        if (*each == '/' || *each == '\\')
            name = each + 1;
    const char *const choices[] = {name, fallback, "model"};
    char *shown = in->into->name;
    for (int i = 0; i < COUNT_OF(choices); i++) {
        text_copy_valid(shown, sizeof in->into->name, choices[i]);
        if (shown[strspn(shown, ". ")])
            break;
    }
}

void reader_need_layout(reader *in, field family) {
    const char *layout = option_text(in->flags, "layout");
    in->into->family_is_known = false;
    if (layout && text_index(layout, layout_names, COUNT_OF(layout_names)) >= 0)
        reader_note(in, "The family is unknown, so defaults and rules in its own code are too: "
                        "compare these values with that code.");
    else
        reader_refuse_value(in, family,
                            "a known family, or else come with --layout half (rotate_half) or "
                            "--layout interleaved (neighbours pair up)");
}

void reader_note(reader *in, const char *sentence) { json_append_once(in->into->notes, sentence); }

void reader_credit(reader *in, const char *name, const char *origin) {
    AUTO_FREE char *shown = text_format("%s", origin);
    text_flatten(shown);
    json_set(in->sources, name, json_new_text(shown));
}

typedef struct {
    char text[24];
} address;

static address address_of(const json *value) {
    address made;
    snprintf(made.text, sizeof made.text, "%p", (const void *)value);
    return made;
}

static bool same_rope(const model_rope *a, const model_rope *b) {
    /* Ropes of one name have the same lists. */
    return strcmp(a->name, b->name) == 0 && spec_scalars_equal(&a->spec, &b->spec);
}

/* Ropes are kept in the order of their names, so that full attention comes before sliding. */
static int rope_index(reader *in, const model_rope *rope) {
    model *into = in->into;
    int at = 0;
    for (; at < into->rope_count && strcmp(into->ropes[at].name, rope->name) <= 0; at++)
        if (same_rope(&into->ropes[at], rope))
            return at;
    if (into->rope_count == MODEL_MAX_ROPES) {
        reader_refuse(in, "its layers use more than %d different rotations; give one with flags",
                      MODEL_MAX_ROPES);
        return -1;
    }
    for (int i = into->rope_count++; i > at; i--)
        into->ropes[i] = into->ropes[i - 1];
    for (int layer = 0; layer < into->layer_count; layer++)
        into->layer_ropes[layer] += into->layer_ropes[layer] >= at;
    into->ropes[at] = *rope;
    into->ropes[at].sources = json_share(in->sources);
    return at;
}

void reader_add_layer(reader *in, const model_rope *rope) {
    const int index = rope && !in->failed ? rope_index(in, rope) : -1;
    in->into->layer_ropes[in->into->layer_count++] = index;
    json_free(in->sources);
    in->sources = json_new_map();
}

reader reader_for_attention(const reader *rotation, field family, const char *refusal) {
    reader in = *rotation;
    in.why = &in.into->attention_refusal;
    in.used = json_share(in.used);
    in.flagged = json_share(in.flagged);
    in.sources = json_new_map();
    if (!in.into->family_is_known)
        refusal = "is not known, and a family's code decides its scale and its windows";
    if (refusal && *refusal)
        reader_refuse(&in, "%s is %.64s, which %s; " USE_ATTENTION_FLAGS, family.origin,
                      family.value ? json_text(family.value) : "missing", refusal);
    return in;
}

void reader_copy_heads(const model_rope *rope, model_attention *attention) {
    attention->spec.head_dim = rope->spec.head_dim;
    attention->spec.q_heads = rope->spec.q_heads;
    attention->spec.kv_heads = rope->spec.kv_heads;
    attention->shared_dim = rope->shared_key ? rope->spec.rotary_dim : 0;
}

void reader_add_attention(reader *in, int layer, const model_attention *attention) {
    in->into->attentions[layer] = *attention;
    in->into->attentions[layer].sources = in->sources;
    in->sources = json_new_map();
}

static field field_below(field parent, json *value, const char *separator, const char *step) {
    const size_t length = strlen(parent.origin);
    snprintf(parent.origin + length, sizeof parent.origin - length, "%s%s",
             length && parent.origin[length - 1] != ' ' ? separator : "", step);
    parent.value = value;
    return parent;
}

field field_in(field map, const char *key) {
    return field_below(map, json_get(map.value, key), ".", key);
}

field field_at(field list, int index) {
    char step[16];
    snprintf(step, sizeof step, "[%d]", index);
    return field_below(list, json_at(list.value, index), "", step);
}

field field_or(field first, field second) { return first.value || !second.value ? first : second; }

void take(reader *in, field given, const char *credit) {
    if (!given.value)
        return;
    json_set(in->used, address_of(given.value).text, json_new_bool(true));
    if (credit)
        reader_credit(in, credit, given.origin);
}

void take_back(reader *in, field given) { json_set(in->used, address_of(given.value).text, NULL); }

bool is_taken(const reader *in, field given) {
    return json_get(in->used, address_of(given.value).text) != NULL;
}

/* Whether the value is there and acceptable. */
static bool take_if(reader *in, field given, const char *credit, bool acceptable,
                    const char *wanted) {
    if (given.value && !acceptable)
        reader_refuse_value(in, given, wanted);
    take(in, given, credit);
    return given.value && acceptable;
}

double take_number(reader *in, field given, const char *credit, double fallback) {
    const double x = json_number(given.value);
    const bool valid = isfinite(x) && x >= 0;
    return take_if(in, given, credit, valid, "a finite number, 0 or more") ? x : fallback;
}

double take_positive(reader *in, field given, const char *credit, double fallback) {
    const double x = json_number(given.value);
    const bool valid = isfinite(x) && x > 0;
    return take_if(in, given, credit, valid, "a finite number above 0") ? x : fallback;
}

int take_int(reader *in, field given, const char *credit, int low, int high, int fallback) {
    const double x = json_number(given.value);
    const bool valid = x >= low && x <= high && x == floor(x);
    AUTO_FREE char *wanted = text_format("a whole number from %d to %d", low, high);
    return take_if(in, given, credit, valid, wanted) ? (int)x : fallback;
}

bool take_bool(reader *in, field given, const char *credit, bool fallback) {
    const double x = json_number_or_bool(given.value);
    return take_if(in, given, credit, x == 0 || x == 1, "true or false") ? x == 1 : fallback;
}

const char *take_text(reader *in, field given, const char *credit, const char *fallback) {
    const bool valid = json_kind_of(given.value) == JSON_STRING;
    return take_if(in, given, credit, valid, "a string") ? json_text(given.value) : fallback;
}

void take_list(reader *in, field given, const char *credit, pair_list *list) {
    const int count = json_length(given.value);
    if (!take_if(in, given, credit, count > 0 && count <= ROPE_MAX_PAIRS,
                 "a list of one number for each rotated pair"))
        return;
    list->count = count;
    for (int i = 0; i < count; i++) {
        list->values[i] = json_number(json_at(given.value, i));
        if (!(isfinite(list->values[i]) && list->values[i] > 0))
            reader_refuse_value(in, field_at(given, i), "a finite number above 0");
    }
}

void take_sections(reader *in, field given, rope_spec *spec) {
    const int count = json_length(given.value);
    const bool three = count == 3 || (count == 4 && json_number(json_at(given.value, 3)) == 0);
    if (!take_if(in, given, "mrope_section", three, "a list of three counts of pairs"))
        return;
    for (int i = 0; i < 3; i++)
        spec->mrope_section[i] = take_int(in, field_at(given, i), NULL, 0, ROPE_MAX_PAIRS, 0);
}

int take_head_dim(reader *in, field stated, field hidden_size, field heads) {
    if (!stated.value && !hidden_size.value)
        stated = reader_needed(in, hidden_size, "head-dim");
    if (stated.value)
        return take_int(in, stated, "head_dim", 1, READER_MAX_WIDTH, 1);
    const int count = take_int(in, heads, NULL, 1, MODEL_MAX_HEADS, 1);
    AUTO_FREE char *origin = text_format("%s / %s", hidden_size.origin, heads.origin);
    reader_credit(in, "head_dim", origin);
    return take_int(in, hidden_size, NULL, count, READER_MAX_WIDTH, count) / count;
}

field take_layer_entry(reader *in, field list, int layer) {
    const field entry = field_at(list, layer);
    const bool empty = json_kind_of(list.value) == JSON_LIST && !json_length(list.value);
    take_if(in, list, NULL, entry.value || empty, "a list with an entry for each layer");
    return entry;
}
