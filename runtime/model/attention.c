#include "model/attention.h"

#include "base/text.h"
#include "front/spec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name, flag) #name, flag, offsetof(rope_attention_spec, name)

const attention_field attention_fields[] = {
    {FIELD(q_heads, "q-heads"), true, 1, ROPE_MAX_ATTENTION_HEADS, false},
    {FIELD(kv_heads, "kv-heads"), true, 1, ROPE_MAX_ATTENTION_HEADS, false},
    {FIELD(head_dim, "head-dim"), true, 1, ROPE_MAX_ATTENTION_DIM, false},
    {FIELD(value_dim, "value-dim"), true, 1, ROPE_MAX_ATTENTION_DIM, false},
    {FIELD(scale, "scale"), false, 1e-9, 1e6, false},
    {FIELD(window, "window"), true, 1, INT32_MAX, true},
    {FIELD(softcap, "softcap"), false, 1e-6, 1e6, true},
    {0},
};

double attention_value(const rope_attention_spec *spec, const attention_field *which) {
    const void *member = (const char *)spec + which->offset;
    return which->is_whole ? *(const int *)member : *(const double *)member;
}

static void set_value(rope_attention_spec *spec, const attention_field *which, double value) {
    void *member = (char *)spec + which->offset;
    if (which->is_whole)
        *(int *)member = (int)value;
    else
        *(double *)member = value;
}

static bool accepts(const attention_field *which, double value) {
    if (value == 0 && which->is_optional)
        return true;
    return value >= which->low && value <= which->high &&
           (!which->is_whole || value == floor(value));
}

const char *attention_source(const model_attention *attention, const char *name) {
    const char *source = json_text_at(attention->sources, name);
    return *source ? source : "default";
}

static void credit(model_attention *attention, const char *name, char *new_source) {
    json_set(attention->sources, name, json_new_text(new_source));
    free(new_source);
}

static bool read_flag(const options *flags, const attention_field *which, double *value,
                      failure *why) {
    const double low = which->is_optional ? 0 : which->low;
    /* The rotation shares --head-dim, and takes wider heads. */
    const double high = text_among(which->name, "head_dim") ? ROPE_MAX_HEAD_DIM : which->high;
    if (!which->is_whole)
        return option_number(flags, which->flag, low, high, value, why);
    int64_t whole = 0;
    const bool good = option_int(flags, which->flag, (int64_t)low, (int64_t)high, &whole, why);
    *value = (double)whole;
    return good;
}

static bool apply_flags(model_attention *attention, const options *flags, failure *why) {
    for (const attention_field *each = attention_fields; each->name; each++) {
        double value = 0;
        if (!option_text(flags, each->flag))
            continue;
        if (!read_flag(flags, each, &value, why))
            return false;
        set_value(&attention->spec, each, value);
        credit(attention, each->name, text_format("--%s", each->flag));
    }
    return true;
}

static void set_usual_scale(model_attention *attention) {
    attention->spec.scale = 1 / sqrt(attention->spec.head_dim);
    credit(attention, "scale", text_format("%d^-0.5", attention->spec.head_dim));
}

/* `rope` is the layer's rotation, or NULL. */
static void spell_out(model_attention *attention, const model_rope *rope, const options *flags) {
    rope_attention_spec *spec = &attention->spec;
    if (!spec->value_dim) {
        spec->value_dim = spec->head_dim;
        credit(attention, "value_dim", text_format("head_dim"));
    }
    if (spec->scale == 0)
        set_usual_scale(attention);
    const bool is_latent = attention->shared_dim || (rope && rope->shared_key);
    if (is_latent && !option_text(flags, "kv-heads")) {
        spec->kv_heads = spec->q_heads;
        credit(attention, "kv_heads", text_format("MLA, expanded: as many as query heads"));
    }
    if (!rope)
        return;
    attention->alibi = rope_is_alibi(&rope->spec);
    const rope_scaling *scaling = &rope->spec.scaling;
    const double gain = rope_yarn_gain(scaling->factor, scaling->mscale_all_dim);
    if (rope->shared_key && gain != 1 && !option_text(flags, "scale")) {
        spec->scale *= gain * gain;
        credit(attention, "scale",
               text_format("%s, times YaRN's gain for mscale_all_dim squared",
                           attention_source(attention, "scale")));
    }
}

static bool check(const model_attention *attention, const char *file, failure *why) {
    const rope_attention_spec *spec = &attention->spec;
    for (const attention_field *each = attention_fields; each->name; each++)
        if (!accepts(each, attention_value(spec, each)))
            return fail(why, FAILED_INPUT,
                        "%s: %s is %g (%s); attention needs %g to %g, so set it with --%s", file,
                        each->name, attention_value(spec, each),
                        attention_source(attention, each->name), each->low, each->high, each->flag);
    if (spec->q_heads % spec->kv_heads)
        return fail(why, FAILED_INPUT,
                    "%s: kv_heads is %d (%s); attention needs a divisor of the %d query heads, so "
                    "set it with --kv-heads",
                    file, spec->kv_heads, attention_source(attention, "kv_heads"), spec->q_heads);
    return true;
}

static bool same_attention(const model_attention *a, const model_attention *b) {
    bool same = a->bidirectional == b->bidirectional && a->sinks == b->sinks &&
                a->alibi == b->alibi && a->latent_dim == b->latent_dim;
    for (const attention_field *each = attention_fields; each->name; each++)
        same &= attention_value(&a->spec, each) == attention_value(&b->spec, each);
    return same;
}

/* Moves a layer's attention to the end of the distinct ones, unless it is among them. */
static int keep_distinct(model *loaded, int layer) {
    const model_attention own = loaded->attentions[layer];
    loaded->attentions[layer] = (model_attention){0};
    for (int i = 0; i < loaded->attention_count; i++)
        if (same_attention(&loaded->attentions[i], &own)) {
            json_free(own.sources);
            return i;
        }
    loaded->attentions[loaded->attention_count] = own;
    return loaded->attention_count++;
}

bool attention_settle(model *loaded, const options *flags, const char *file, failure *why) {
    failure *refusal = &loaded->attention_refusal;
    for (int layer = 0; layer < loaded->layer_count; layer++) {
        model_attention *own = &loaded->attentions[layer];
        const bool attends = own->spec.q_heads > 0;
        const int rope = loaded->layer_ropes[layer];
        if (!own->sources)
            own->sources = json_new_map();
        /* Flags that turn MLA into its absorbed form must leave its scale alone. */
        if (own->shared_dim && own->spec.scale == 0)
            set_usual_scale(own);
        if (!apply_flags(own, flags, why))
            return false;
        loaded->layer_attentions[layer] = -1;
        if (!attends || *refusal->text) {
            json_free(own->sources);
            *own = (model_attention){0};
            continue;
        }
        spell_out(own, rope < 0 ? NULL : &loaded->ropes[rope], flags);
        check(own, file, refusal);
        loaded->layer_attentions[layer] = keep_distinct(loaded, layer);
    }
    if (*refusal->text) {
        loaded->attention_count = 0;
        memset(loaded->layer_attentions, -1, sizeof loaded->layer_attentions);
    }
    return true;
}

json *attention_spec_record(const rope_attention_spec *spec) {
    json *record = json_new_map();
    for (const attention_field *each = attention_fields; each->name; each++) {
        const double value = attention_value(spec, each);
        json_set(record, each->name,
                 each->is_whole ? json_new_int((int64_t)value) : json_new_number(value));
    }
    return record;
}

json *attention_record(const model *loaded) {
    json *record = json_new_map();
    json *layers = json_set(record, "layers", json_new_list());
    for (int i = 0; i < loaded->layer_count; i++)
        json_append(layers, json_new_int(loaded->layer_attentions[i]));
    json *specs = json_set(record, "specs", json_new_list());
    for (int i = 0; i < loaded->attention_count; i++)
        json_append(specs, attention_spec_record(&loaded->attentions[i].spec));
    return record;
}

static bool check_stored_spec(const json *record, failure *why) {
    json_member member = {0};
    while (json_next(record, &member)) {
        const attention_field *which = attention_fields;
        while (which->name && strcmp(which->name, member.key) != 0)
            which++;
        if (!which->name)
            return fail(why, FAILED_INPUT, "%.60s is not a field that this ropetune knows",
                        member.key);
    }
    for (const attention_field *each = attention_fields; each->name; each++) {
        json *value = json_get(record, each->name);
        if (!accepts(each, json_has(record, each->name) ? json_number(value) : 0))
            return fail(why, FAILED_INPUT, "%s cannot be %.60s", each->name, json_compact(value));
    }
    if (json_int_at(record, "q_heads") % json_int_at(record, "kv_heads"))
        return fail(why, FAILED_INPUT, "kv_heads does not divide q_heads");
    return true;
}

bool attention_check_stored(const json *record, failure *why) {
    const json *layers = json_get(record, "layers"), *specs = json_get(record, "specs");
    for (int i = 0; i < json_length(specs); i++)
        if (!check_stored_spec(json_at(specs, i), why))
            return fail(why, FAILED_INPUT, "specs[%d]: %s", i, why->text);
    for (int i = 0; i < json_length(layers); i++)
        if (json_number(json_at(layers, i)) >= json_length(specs))
            return fail(why, FAILED_INPUT, "layers[%d] is %g, and there are only %d specs", i,
                        json_number(json_at(layers, i)), json_length(specs));
    return true;
}
