/* Finds the text model and its family, and reads each of its layers. */
#include "model/config.h"

#include "base/text.h"
#include "front/spec.h"
#include "model/config_attention.h"
#include "model/config_base.h"
#include "model/config_heads.h"
#include "model/config_layers.h"
#include "model/config_scaling.h"
#include "model/config_unused.h"
#include "model/patterns.h"

/* Steps into nested configs, keeping the innermost model_type. diffusers names a class instead. */
static void find_text_model(config *from) {
    from->type = field_or(field_in(from->text, "model_type"), field_in(from->text, "_class_name"));
    if (json_has(from->text.value, "_diffusers_version"))
        from->type = field_or(field_in(from->text, "_class_name"), from->type);
    const char *nests = "vlm_config thinker_config text_config llm_config llm_cfg language_config";
    if (json_has(from->text.value, "encoder") && json_has(from->text.value, "decoder"))
        nests = "decoder";
    word key;
    while (words_next(&nests, &key)) {
        const field inner = field_in(from->text, key.text);
        if (inner.value && json_kind_of(inner.value) != JSON_MAP)
            reader_refuse_value(from->in, inner, "an object");
        if (inner.value) {
            from->text = inner;
            from->type = field_or(field_in(inner, "model_type"), from->type);
        }
    }
}

static void check_unknown_family(const config *from) {
    reader *in = from->in;
    /* Some models keep BERT's model_type and ship code that rotates. */
    const char *positions = json_text_at(from->text.value, "position_embedding_type");
    if (from->family.refusal && !text_among(positions, "rotary rope"))
        reader_refuse_family(in, from->type, from->family.refusal);
    if (text_among(from->type.origin, "_class_name"))
        reader_refuse_value(in, from->type,
                            "a transformer whose rotation is known; describe another's axial RoPE "
                            "with --axes-dims and no model");
    if (!from->type.value && !config_stated(from, "num_attention_heads").value &&
        !option_text(in->flags, "q-heads"))
        reader_refuse(in, "has neither model_type nor num_attention_heads; name the model's "
                          "config.json");
    reader_need_layout(in, from->type);
}

static void find_family(config *from) {
    const char *type = take_text(from->in, from->type, NULL, "");
    from->family = family_find(type, from->text.value);
    from->defaults = (field){.value = from->family.defaults, .is_default = true};
    snprintf(from->defaults.origin, sizeof from->defaults.origin, "%.64s's default ",
             from->family.name ? from->family.name : "an unknown family");
    if (!from->family.name)
        check_unknown_family(from);
}

static bool is_set(json *value) {
    return value && !text_among(json_compact(value), "false 0 0.0 []");
}

static void check_family_rules(const config *from) {
    reader *in = from->in;
    json_member needed = {0};
    while (json_next(json_get(from->family.row, "needs"), &needed)) {
        const field given = config_value(from, needed.key);
        take(in, given, NULL);
        if (!json_equal(given.value, needed.value))
            reader_refuse(in, "%s is not %s, so the model has no rotation to tune", given.origin,
                          json_compact(needed.value));
    }
    const json *keys = json_get(from->family.row, "requires");
    for (int i = 0; i < json_length(keys); i++) {
        const field given = config_stated(from, json_text(json_at(keys, i)));
        if (!given.value)
            reader_refuse_value(in, given, "given: save the config with transformers 5");
    }
    keys = json_get(from->family.row, "refuses");
    for (int i = 0; i < json_length(keys); i++) {
        const field given = config_stated(from, json_text(json_at(keys, i)));
        take(in, given, NULL);
        if (is_set(given.value))
            reader_refuse(in, "%s changes the rotation in a way that is not covered; " USE_FLAGS,
                          given.origin);
    }
    keys = json_get(from->family.row, "assumes");
    json_member assumed = {0};
    while (json_next(keys, &assumed))
        if (json_equal(json_get(from->text.value, assumed.key), assumed.value))
            take(in, field_in(from->text, assumed.key), NULL);
}

/* ALiBi's largest bias, or 0 for a model that rotates. */
static double read_alibi(const config *from) {
    reader *in = from->in;
    if (!config_has_trait(from, ALIBI)) {
        if (!take_bool(in, config_special(from, "alibi"), "alibi_max_bias", false))
            return 0;
        if (from->family.name)
            reader_note(in, "Falcon adds the bias before it divides scores by sqrt(head_dim).");
        /* transformers saves these even where the switch turns them off. */
        take(in, config_stated(from, "rope_theta"), NULL);
        take(in, from->block, NULL);
        return 8;
    }
    const field attention = config_special(from, "attn_config");
    if (!take_bool(in, field_in(attention, "alibi"), NULL, true))
        reader_refuse(in, "%s.alibi is false; if it rotates instead, " USE_FLAGS, attention.origin);
    reader_credit(in, "alibi_max_bias", from->type.origin);
    return take_positive(in, field_in(attention, "alibi_bias_max"), "alibi_max_bias", 8);
}

static void read_rope(const config *from, model_rope *rope) {
    config_read_heads(from, &rope->spec);
    rope->spec.alibi_max_bias = read_alibi(from);
    if (from->in->failed || rope_is_alibi(&rope->spec))
        return;
    const field block = config_layer_block(from, rope);
    config_read_base(from, block, &rope->spec);
    config_read_scaling(from, block, rope);
    config_read_slice(from, block, rope);
}

void config_read(reader *in, json *root) {
    const field top = {.value = root};
    config from = {.in = in, .text = top};
    find_text_model(&from);
    find_family(&from);
    check_family_rules(&from);
    config_find_block(&from);
    /* In diffusers the path ends with the same folder for every model. */
    const char *path = json_has(root, "_class_name") ? "" : json_text_at(root, "_name_or_path");
    reader_name_model(in, path, json_text(from.type.value));

    const int count = config_count_layers(&from);
    json *layer_types = json_new_map();
    for (int layer = 0; layer < count && !in->failed; layer++) {
        model_rope rope = {.name = "default"};
        const bool rotates = config_enter_layer(&from, layer, count);
        if (rotates)
            read_rope(&from, &rope);
        reader_add_layer(in, rotates ? &rope : NULL);
        json_set(layer_types, from.layer_type, NULL);
    }
    config_check_unused(&from, top, layer_types);
    config_read_attention(&from);
    json_free(layer_types);
    json_free(from.family.defaults);
}
