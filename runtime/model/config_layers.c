#include "model/config_layers.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/patterns.h"

#include <string.h>

#define LAYER_TYPES ROTATING_LAYER_TYPES " linear_attention mamba conv recurrent"

/* Keys that give each layer one of two types: by a 0 or 1 for each, or by listing the numbers of
 * some layers. */
static const struct {
    const char *key;
    bool lists_numbers;
    const char *chosen, *other;
} two_type_keys[] = {
    {"hybrid_layer_pattern", false, "sliding_attention", "full_attention"},
    {"attn_type_list", false, "full_attention", "linear_attention"},
    {"attn_layer_indices", true, "full_attention", "linear_attention"},
    {"full_attn_idxs", true, "full_attention", "linear_attention"},
    {"sliding_window_layers", true, "sliding_attention", "full_attention"},
};

#define PERIOD_KEYS "sliding_window_pattern global_attn_every_n_layers full_attention_interval"

/* A file that does not state its layers can still list them. */
int config_count_layers(const config *from) {
    reader *in = from->in;
    const field stated = config_stated(from, "num_hidden_layers");
    const field list =
        field_or(config_stated(from, "layer_types"), config_special(from, "block_configs"));
    const int listed = json_length(list.value);
    const field usual = listed ? (field){0} : config_default(from, "num_hidden_layers");
    if (listed > MODEL_MAX_LAYERS) {
        reader_refuse(in, "%s lists more than the limit of %d layers", list.origin,
                      MODEL_MAX_LAYERS);
        return 0;
    }
    const int count =
        take_int(in, field_or(stated, usual), NULL, 1, MODEL_MAX_LAYERS, listed ? listed : 1);
    /* FLUX's single-stream blocks follow its double-stream blocks. */
    const field single = config_special(from, "num_single_layers");
    return count + take_int(in, single, NULL, 0, MODEL_MAX_LAYERS - count, 0);
}

static bool lists_layer(const config *from, field list) {
    const int length = json_length(list.value);
    if (list.value && (json_kind_of(list.value) != JSON_LIST || length > MODEL_MAX_LAYERS))
        reader_refuse_value(from->in, list, "a list of layer numbers");
    take(from->in, list, NULL);
    bool listed = false;
    for (int i = 0; i < length && !from->in->failed; i++) {
        const double number = json_number(json_at(list.value, i));
        if (!(number >= 0))
            reader_refuse_value(from->in, field_at(list, i), "a layer's number");
        listed |= number == from->layer;
    }
    return listed;
}

static bool is_full_by_period(const config *from) {
    field period = {.value = json_get(from->family.row, "period")};
    word key;
    for (const char *keys = PERIOD_KEYS; words_next(&keys, &key);)
        period = field_or(period, config_special(from, key.text));
    const char *letters = json_text(period.value); /* EXAONE's "LLLG": local and global */
    const size_t letter_count = strspn(letters, "LG");
    if (letter_count && letter_count <= MODEL_MAX_LAYERS && !letters[letter_count]) {
        take(from->in, period, NULL);
        return letters[from->layer % letter_count] == 'G';
    }
    const int length = take_int(from->in, period, NULL, 1, INT32_MAX, 1);
    const int place = config_has_trait(from, FULL_FIRST) ? from->layer : from->layer + 1;
    return place % length == 0 || (from->layer == 0 && config_has_trait(from, FULL_AT_0));
}

/* A list of types replaces whatever else the family derives them from. */
static void take_replaced_keys(const config *from) {
    word key;
    for (const char *keys = PERIOD_KEYS " block_types"; words_next(&keys, &key);)
        take(from->in, config_special(from, key.text), NULL);
    for (int i = 0; i < COUNT_OF(two_type_keys); i++)
        take(from->in, config_special(from, two_type_keys[i].key), NULL);
    take(from->in, config_stated(from, "_sliding_window_pattern"), NULL);
}

static field listed_type(const config *from) {
    const field types = config_stated(from, "layer_types");
    const field cycle = config_special(from, "block_types");
    if (types.value || !json_length(cycle.value))
        return take_layer_entry(from->in, types, from->layer);
    return field_at(cycle, from->layer % json_length(cycle.value));
}

static const char *read_type(const config *from) {
    reader *in = from->in;
    const field listed = listed_type(from);
    if (listed.value) {
        take_replaced_keys(from);
        const char *type = take_text(in, listed, NULL, "");
        if (!text_among(type, LAYER_TYPES))
            reader_refuse_value(in, listed, "one of " LAYER_TYPES);
        return type;
    }
    for (int i = 0; i < COUNT_OF(two_type_keys); i++) {
        const field given = config_special(from, two_type_keys[i].key);
        if (!given.value)
            continue;
        const bool chosen =
            two_type_keys[i].lists_numbers
                ? lists_layer(from, given)
                : take_bool(in, take_layer_entry(in, given, from->layer), NULL, false);
        return chosen ? two_type_keys[i].chosen : two_type_keys[i].other;
    }
    if (is_full_by_period(from))
        return "full_attention";
    return config_has_trait(from, LINEAR_REST) ? "linear_attention" : "sliding_attention";
}

static field find_layer_keys(const config *from) {
    const field blocks = config_special(from, "block_configs");
    if (blocks.value) {
        const field block = reader_required(from->in, field_at(blocks, from->layer));
        return field_in(block, "attention");
    }
    /* per_layer_config's keys are layer numbers, with or without leading zeros. */
    const field all = config_stated(from, "per_layer_config");
    field own = {0};
    for (int digits = 1; all.value && digits <= 4; digits++) {
        char key[16];
        snprintf(key, sizeof key, "%0*d", digits, from->layer);
        own = field_or(own, field_in(all, key));
    }
    return own;
}

/* Nemotron-NAS drops the attention of some layers, or puts a linear map in its place. */
static bool lacks_attention(const config *from) {
    if (!config_reads(from, "block_configs"))
        return false;
    const bool dropped = take_bool(from->in, field_in(from->layer_keys, "no_op"), NULL, false);
    return take_bool(from->in, field_in(from->layer_keys, "replace_with_linear"), NULL, false) ||
           dropped;
}

/* The list no_rope_layers holds 1 where a layer does rotate. */
static bool skips_rope(const config *from) {
    reader *in = from->in;
    if (!config_reads(from, "no_rope_layer_interval"))
        return false;
    const field listed = take_layer_entry(in, config_stated(from, "no_rope_layers"), from->layer);
    const int interval =
        take_int(in, config_value(from, "no_rope_layer_interval"), NULL, 1, INT32_MAX, 0);
    return !take_bool(in, listed, NULL, !interval || (from->layer + 1) % interval);
}

/* In some families only the sliding layers rotate. */
static bool skips_full_attention(const config *from) {
    reader *in = from->in;
    if (!config_has_trait(from, SLIDING_ONLY))
        return false;
    /* EXAONE 4 with no window rotates every layer. */
    if (config_reads(from, "sliding_window") && json_has(from->text.value, "sliding_window") &&
        !json_get(from->text.value, "sliding_window"))
        return false;
    /* Cohere 2 MoE rotates in its dense layers as well. */
    const field prefix = config_special(from, "prefix_dense_sliding_window_pattern");
    const field mlp = field_at(config_stated(from, "mlp_layer_types"), from->layer);
    if (take_int(in, prefix, NULL, 1, INT32_MAX, 0) == 1 &&
        text_among(json_text(mlp.value), "dense"))
        return false;
    return !config_layer_is(from, "sliding_attention");
}

bool config_enter_layer(config *from, int layer, int count) {
    from->layer = layer;
    from->layer_type = read_type(from);
    if (config_has_trait(from, FULL_LAST) && layer == count - 1)
        from->layer_type = "full_attention";
    from->layer_keys = find_layer_keys(from);
    from->layer_base = take_layer_entry(from->in, config_special(from, "layer_rope_theta"), layer);

    /* All are asked, so that each takes its keys. */
    from->attends = !lacks_attention(from) && text_among(from->layer_type, ROTATING_LAYER_TYPES);
    from->attends_across = lists_layer(from, config_special(from, "cross_attention_layers"));
    bool rotates = from->attends && !from->attends_across;
    rotates &= !skips_full_attention(from);
    rotates &= !skips_rope(from);
    rotates &= take_number(from->in, from->layer_base, NULL, 1) > 0;
    return rotates;
}
