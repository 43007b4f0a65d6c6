/* Which layers of a config.json rotate, and of what type they are. */
#include "model/config.h"

#include "base/text.h"
#include "model/families.h"

#include <string.h>

#define ROTATING_TYPES                                                                             \
    "full_attention sliding_attention chunked_attention attention hybrid hybrid_sliding "          \
    "deepseek_sparse_attention qwen_sparse_attention minimax_m3_sparse"
#define OTHER_TYPES "linear_attention mamba conv recurrent"

static bool lists_layer(reader *in, field list, int index) {
    if (list.value && json_kind_of(list.value) != JSON_LIST)
        reader_refuse_value(in, list, "a list of layer numbers");
    for (int i = 0; i < json_length(list.value) && i < MODEL_MAX_LAYERS; i++)
        if (json_number(json_at(list.value, i)) == index)
            return true;
    return false;
}

static const char *type_by_period(const config *from, int index) {
    field period = field_in(from->defaults, "period");
    period = field_or(period, config_special(from, "sliding_window_pattern"));
    period = field_or(period, config_special(from, "global_attn_every_n_layers"));
    period = field_or(period, config_special(from, "full_attention_interval"));
    const char *letters = json_text(period.value); /* EXAONE's "LLLG": local and global */
    const int length = take_int(from->in, *letters ? (field){0} : period, NULL, 1, INT32_MAX, 1);
    const bool full = *letters ? letters[index % strlen(letters)] == 'G'
                               : (index + !(from->traits & FULL_FIRST)) % length == 0;
    if (full || (index == 0 && (from->traits & FULL_AT_0)))
        return "full_attention";
    return from->traits & LINEAR_REST ? "linear_attention" : "sliding_attention";
}

static const char *read_type(const config *from, int index, int count) {
    reader *in = from->in;
    if ((from->traits & FULL_LAST) && index == count - 1)
        return "full_attention";
    const field types =
        field_or(field_in(from->text, "layer_types"), config_special(from, "layers_block_type"));
    const field cycle = config_special(from, "block_types");
    const field listed = json_length(cycle.value) && !types.value
                             ? field_at(cycle, index % json_length(cycle.value))
                             : take_layer_entry(in, types, index);
    if (listed.value) {
        const char *type = take_text(in, listed, NULL, "");
        if (!text_among(type, ROTATING_TYPES " " OTHER_TYPES))
            reader_refuse_value(in, listed, "one of " ROTATING_TYPES " " OTHER_TYPES);
        return type;
    }
    const field slides = take_layer_entry(in, config_special(from, "hybrid_layer_pattern"), index);
    if (slides.value)
        return take_bool(in, slides, NULL, false) ? "sliding_attention" : "full_attention";
    const field attending = field_or(config_special(from, "attn_layer_indices"),
                                     config_special(from, "full_attn_idxs"));
    if (attending.value)
        return lists_layer(in, attending, index) ? "full_attention" : "linear_attention";
    return type_by_period(from, index);
}

/* per_layer_config's keys are layer numbers, with or without leading zeros. */
static field own_keys(const config *from, int index) {
    const field all = field_in(from->text, "per_layer_config");
    field own = {0};
    for (int digits = 1; all.value && digits <= 4; digits++) {
        char key[16];
        snprintf(key, sizeof key, "%0*d", digits, index);
        own = field_or(own, field_in(all, key));
    }
    return own;
}

/* The list no_rope_layers holds 1 where a layer does rotate. */
static bool skips_rope(const config *from, int index) {
    if (from->known && !config_reads(from, "no_rope_layer_interval"))
        return false;
    const field listed = take_layer_entry(from->in, field_in(from->text, "no_rope_layers"), index);
    const int interval =
        take_int(from->in, config_value(from, "no_rope_layer_interval"), NULL, 1, INT32_MAX, 0);
    return !take_bool(from->in, listed, NULL, !interval || (index + 1) % interval);
}

static bool has_window(const config *from) {
    return !config_reads(from, "sliding_window") || !json_has(from->text.value, "sliding_window") ||
           json_get(from->text.value, "sliding_window");
}

bool config_read_layer(const config *from, int index, int count, config_layer *layer) {
    reader *in = from->in;
    const bool sliding_only = (from->traits & SLIDING_ONLY) && has_window(from);
    const bool all_alike = (from->traits & SLIDING_ONLY) && !sliding_only;
    *layer = (config_layer){
        .index = index,
        .type = all_alike ? "full_attention" : read_type(from, index, count),
        .own = own_keys(from, index),
        .base = take_layer_entry(in, config_special(from, "layer_rope_theta"), index)};
    if (sliding_only && strcmp(layer->type, "sliding_attention") != 0)
        return false;
    return text_among(layer->type, ROTATING_TYPES) && !skips_rope(from, index) &&
           !lists_layer(in, config_special(from, "cross_attention_layers"), index) &&
           take_number(in, layer->base, NULL, 1) > 0;
}
