/* Finds the text model and its family, and reads the shape of its heads. */
#include "model/config.h"

#include "base/memory.h"
#include "base/text.h"
#include "lib/spec.h"
#include "model/families.h"

#include <math.h>
#include <string.h>

field config_value(const config *from, const char *key) {
    return field_or(field_in(from->text, key), field_in(from->defaults, key));
}

bool config_reads(const config *from, const char *key) {
    return json_has(from->defaults.value, key);
}

field config_special(const config *from, const char *key) {
    return !from->known || config_reads(from, key) ? config_value(from, key) : (field){0};
}

/* The first of a quantity's spellings that the file has, or else the default of the first. */
static field spelled(const config *from, const char *const *keys) {
    field found = field_in(from->text, keys[0]);
    for (int i = 1; keys[i]; i++)
        found = field_or(found, field_in(from->text, keys[i]));
    return field_or(found, field_in(from->defaults, keys[0]));
}
#define SPELLED(from, ...) spelled(from, (const char *const[]){__VA_ARGS__, NULL})

static field hidden_size(const config *from) {
    return SPELLED(from, "hidden_size", "n_embd", "n_embed", "d_model");
}

field config_length(const config *from) {
    const field length = SPELLED(from, "max_position_embeddings", "n_positions", "max_seq_len");
    const field other =
        field_or(config_special(from, "seq_length"), config_special(from, "model_max_length"));
    return config_reads(from, "rope_ratio") ? other : field_or(length, other);
}

static int take_required(const config *from, field given, const char *credit, int high) {
    return take_int(from->in, reader_required(from->in, given), credit, 1, high, 1);
}

/* Where the class has a default, null still means "derive it". */
static field nullable(const config *from, const char *key) {
    return json_has(from->text.value, key) ? field_in(from->text, key) : config_value(from, key);
}

static int read_key_heads(const config *from, const config_layer *layer, int q_heads) {
    reader *in = from->in;
    field heads = nullable(from, "num_key_value_heads");
    heads = field_or(
        heads, field_or(config_special(from, "n_head_kv"), config_special(from, "n_kv_heads")));
    reader_credit(in, "kv_heads", "as many as query heads");
    const field shared = config_special(from, "multi_query");
    if (shared.value) {
        if (!take_bool(in, config_value(from, "new_decoder_architecture"), NULL, false))
            return take_bool(in, shared, "kv_heads", true) ? 1 : q_heads;
        heads = field_in(from->text, "num_kv_heads");
    }
    if (take_bool(in, field_in(from->text, "multi_query_attention"), NULL, false))
        heads = field_or(config_special(from, "multi_query_group_num"), heads);
    heads = field_or(field_in(config_special(from, "attn_config"), "kv_n_heads"), heads);
    if (config_reads(from, "global_head_dim") && !json_has(from->text.value, "per_layer_config") &&
        strcmp(layer->type, "full_attention") == 0 &&
        take_bool(in, config_value(from, "attention_k_eq_v"), NULL, false))
        heads = field_or(field_in(from->text, "num_global_key_value_heads"), heads);
    heads = field_or(field_in(layer->own, "num_key_value_heads"), heads);
    const int count = take_int(in, heads, "kv_heads", 1, MODEL_MAX_HEADS, q_heads);
    const field multiple = field_in(from->defaults, "sliding_key_multiple");
    return strcmp(layer->type, "sliding_attention") == 0
               ? count * take_int(in, multiple, NULL, 1, 2, 1)
               : count;
}

static int read_head_dim(const config *from, const config_layer *layer, field heads) {
    field width = nullable(from, "head_dim");
    width = field_or(width, config_special(from, "kv_channels"));
    width = field_or(width, config_special(from, "attention_head_dim"));
    if (strcmp(layer->type, "full_attention") == 0 &&
        !json_has(from->text.value, "per_layer_config"))
        width = field_or(config_special(from, "global_head_dim"), width);
    width = field_or(field_in(layer->own, "head_dim"), width);
    return take_head_dim(from->in, width, hidden_size(from), heads);
}

static void read_heads(const config *from, const config_layer *layer, rope_spec *spec) {
    const field all = SPELLED(from, "num_attention_heads", "n_head", "n_heads");
    const field listed =
        field_at(config_special(from, "num_attention_heads_per_layer"), layer->index);
    const field heads =
        field_or(field_or(field_in(layer->own, "num_attention_heads"), listed), all);
    spec->q_heads = take_required(from, heads, "q_heads", MODEL_MAX_HEADS);
    spec->kv_heads = read_key_heads(from, layer, spec->q_heads);
    if (!config_special(from, "qk_rope_head_dim").value)
        spec->head_dim = read_head_dim(from, layer, heads);
    spec->max_position = take_int(from->in, config_length(from), "max_position", 1, INT32_MAX, 0);
}

static field rotated_share(const config *from, field block) {
    const field own = field_in(block, "partial_rotary_factor");
    if (from->known && config_reads(from, "rotary_pct"))
        return field_or(own, config_value(from, "rotary_pct"));
    if (config_reads(from, "fixed"))
        return field_in(from->defaults, "partial_rotary_factor");
    return field_or(own, SPELLED(from, "partial_rotary_factor", "rotary_pct", "rope_pct",
                                 "rotary_emb_fraction", "rotary_percentage"));
}

static double take_share(reader *in, field share, const char *credit) {
    const double value = take_positive(in, share, credit, 1);
    if (value > 1)
        reader_refuse_value(in, share, "above 0 and at most 1");
    return fmin(value, 1);
}

static void read_slice(const config *from, field block, rope_spec *spec) {
    reader *in = from->in;
    const field share = rotated_share(from, block), width = config_value(from, "rotary_dim");
    spec->rotary_dim = spec->head_dim;
    reader_credit(in, "rotary_dim", json_text(json_get(in->sources, "head_dim")));
    if (spec->scaling.type == ROPE_SCALING_PROPORTIONAL) {
        const double turning = spec->head_dim * take_share(in, share, "turning_pairs") / 2;
        spec->scaling.turning_pairs = (int)turning;
        if (turning < 1)
            reader_refuse_value(in, share, "large enough to turn one pair");
    } else if (from->traits & PARTIAL) {
        spec->rotary_dim = (int)(spec->head_dim * take_share(in, share, "rotary_dim"));
        const int stated = take_int(in, width, "rotary_dim", 1, READER_MAX_WIDTH, spec->rotary_dim);
        if (share.value && !share.is_default && stated != spec->rotary_dim)
            reader_refuse(in, "%s is %d, but %s makes it %d; remove the wrong one", width.origin,
                          stated, share.origin, spec->rotary_dim);
        spec->rotary_dim = stated;
        if (!stated)
            reader_refuse_value(in, share, "large enough to turn one pair");
    } else if (spec->scaling.type != ROPE_SCALING_DEFAULT && json_number(share.value) < 1) {
        reader_refuse_value(in, share, "1, since this family rotates whole heads");
    }
}

/* MLA: the slice ends the query head, and one key of that width serves all heads. */
static void read_latent_slice(const config *from, model_rope *rope) {
    reader *in = from->in;
    rope_spec *spec = &rope->spec;
    spec->rotary_dim =
        take_required(from, config_value(from, "qk_rope_head_dim"), "rotary_dim", READER_MAX_WIDTH);
    spec->rotary_offset = take_int(in, config_value(from, "qk_nope_head_dim"), "rotary_offset", 0,
                                   READER_MAX_WIDTH, 0);
    spec->head_dim = spec->rotary_offset + spec->rotary_dim;
    reader_credit(in, "head_dim", "qk_nope_head_dim + qk_rope_head_dim");

    rope->shared_key = true;
}

static void read_layout(const config *from, model_rope *rope) {
    reader_credit(from->in, "layout", from->type.origin);
    const field chosen = from->known ? config_special(from, "rope_interleave") : (field){0};
    rope->deinterleaves = (from->traits & DEINTERLEAVES) &&
                          take_bool(from->in, chosen, chosen.is_default ? NULL : "layout", true);
    if (rope->deinterleaves || (from->traits & INTERLEAVED))
        rope->spec.layout = ROPE_INTERLEAVED;
}

/* ALiBi's largest bias, or 0 for a model that rotates. */
static double read_alibi(const config *from) {
    reader *in = from->in;
    if (from->traits & BAICHUAN) {
        const field hidden = hidden_size(from);
        return take_int(in, hidden, "alibi_max_bias", 1, READER_MAX_WIDTH, 0) == 5120 ? 8 : 0;
    }
    if (!(from->traits & ALIBI)) {
        const bool on = take_bool(in, config_special(from, "alibi"), "alibi_max_bias", false);
        if (on && from->known)
            reader_note(in, "Falcon adds the bias before it divides scores by sqrt(head_dim).");
        return on ? 8 : 0;
    }
    const field attention = config_special(from, "attn_config");
    if (!take_bool(in, field_in(attention, "alibi"), NULL, true))
        reader_refuse(in, "%s.alibi is false; if it rotates instead, " USE_FLAGS, attention.origin);
    reader_credit(in, "alibi_max_bias", from->type.origin);
    return take_positive(in, field_in(attention, "alibi_bias_max"), "alibi_max_bias", 8);
}

static void read_rope(const config *from, const config_layer *layer, model_rope *rope) {
    read_heads(from, layer, &rope->spec);
    rope->spec.alibi_max_bias = read_alibi(from);
    if (rope_is_alibi(&rope->spec))
        return;
    read_layout(from, rope);
    const field block = config_find_block(from, layer, rope);
    config_read_frequencies(from, layer, block, rope);
    if (config_special(from, "qk_rope_head_dim").value)
        read_latent_slice(from, rope);
    else
        read_slice(from, block, &rope->spec);
}

static bool is_set(json *value) {
    return value && !text_among(json_compact(value), "false 0 0.0 []");
}

static void check_family_rules(const config *from) {
    json *needs = json_get(from->defaults.value, "needs"), *keys = json_keys(needs);
    for (int i = 0; i < json_length(keys); i++) {
        const char *key = json_text(json_at(keys, i)), *wanted = json_compact(json_get(needs, key));
        const field given = field_in(from->text, key);
        take(from->in, given, NULL);
        if (strcmp(json_compact(given.value), wanted) != 0)
            reader_refuse(from->in, "%s is not %s, so the model has no rotation to tune",
                          given.origin, wanted);
    }
    json_free(keys);
    keys = json_get(from->defaults.value, "requires");
    for (int i = 0; i < json_length(keys); i++) {
        const field given = field_in(from->text, json_text(json_at(keys, i)));
        if (!given.value)
            reader_refuse_value(from->in, given, "given: save the config with transformers 5");
    }
    keys = json_get(from->defaults.value, "refuses");
    for (int i = 0; i < json_length(keys); i++) {
        const field given = field_in(from->text, json_text(json_at(keys, i)));
        if (is_set(given.value))
            reader_refuse(from->in,
                          "%s changes the rotation in a way that is not covered; " USE_FLAGS,
                          given.origin);
    }
}

/* Steps into nested configs, keeping the innermost model_type. */
static void find_text_model(config *from) {
    static const char *const nests[] = {"thinker_config", "text_config", "llm_config",
                                        "language_config"};
    from->type = field_in(from->text, "model_type");
    for (int i = 0; i < COUNT_OF(nests); i++) {
        const field inner = field_in(from->text, nests[i]);
        if (inner.value && json_kind_of(inner.value) != JSON_MAP)
            reader_refuse_value(from->in, inner, "an object");
        if (inner.value) {
            from->text = inner;
            from->type = field_or(field_in(inner, "model_type"), from->type);
        }
    }
}

static void find_family(config *from) {
    reader *in = from->in;
    const char *type = take_text(in, from->type, NULL, ""), *refusal = family_refusal(type);
    const family *known = family_find(type);
    /* Some models keep BERT's model_type and ship code that rotates. */
    const char *positions = json_text(json_get(from->text.value, "position_embedding_type"));
    if (refusal && !text_among(positions, "rotary rope"))
        reader_refuse_family(in, from->type, refusal);
    from->known = known != NULL;
    from->traits = known ? known->traits : PARTIAL;
    from->defaults = (field){known ? family_defaults(known) : NULL, "", true};
    snprintf(from->defaults.origin, sizeof from->defaults.origin, "%s's default ", type);
    if (known)
        return;
    if (!from->type.value && !SPELLED(from, "num_attention_heads", "n_head", "n_heads").value)
        reader_refuse(in, "has neither model_type nor num_attention_heads; name the model's "
                          "config.json");
    reader_need_layout(in, from->type);
}

void config_read(reader *in, json *root) {
    const field top = {.value = root};
    config from = {.in = in, .text = top};
    find_text_model(&from);
    find_family(&from);
    check_family_rules(&from);
    reader_name_model(in, json_text(json_get(root, "_name_or_path")), json_text(from.type.value));

    const field layers = SPELLED(&from, "num_hidden_layers", "num_layers", "n_layer", "n_layers");
    const int count = take_int(in, layers, NULL, 1, MODEL_MAX_LAYERS, 1);
    for (int i = 0; i < count && !in->failed; i++) {
        config_layer layer;
        model_rope rope = {.name = "default"};
        const bool rotates = config_read_layer(&from, i, count, &layer);
        if (rotates)
            read_rope(&from, &layer, &rope);
        reader_add_layer(in, rotates ? &rope : NULL);
    }
    reader_list_unused(in, from.text);
    if (from.text.value != root)
        reader_list_unused(in, top);
    json_free(from.defaults.value);
}
