#include "model/config_lookup.h"

#include "base/text.h"
#include "model/patterns.h"

#include <string.h>

bool config_has_trait(const config *from, family_trait trait) {
    return (from->family.traits & trait) != 0;
}

bool config_layer_is(const config *from, const char *type) {
    return strcmp(from->layer_type, type) == 0;
}

/* The first spelling that `map` has. If it has none, the absent field is named after the first. */
static field first_spelled(field map, const char *spellings) {
    field found = {0};
    word key;
    while (map.value && !found.value && words_next(&spellings, &key)) {
        char *dot = strchr(key.text, '.');
        if (dot)
            *dot = '\0';
        const field given =
            dot ? field_in(field_in(map, key.text), dot + 1) : field_in(map, key.text);
        if (given.value || !*found.origin)
            found = given;
    }
    return found;
}

field config_stated(const config *from, const char *key) {
    const char *spellings = family_spellings(&from->family, key);
    const field found = first_spelled(from->text, spellings);
    /* A message about a missing key names the usual spelling, if the family has that. */
    return !found.value && text_among(key, spellings) ? field_in(from->text, key) : found;
}

field config_default(const config *from, const char *key) { return field_in(from->defaults, key); }

field config_value(const config *from, const char *key) {
    return field_or(config_stated(from, key), config_default(from, key));
}

bool config_reads(const config *from, const char *key) {
    return json_has(from->defaults.value, key);
}

field config_special(const config *from, const char *key) {
    return config_reads(from, key) ? config_value(from, key) : (field){0};
}

field config_for_sliding(const config *from, const char *key) {
    if (!config_layer_is(from, "sliding_attention"))
        return (field){0};
    return first_spelled(from->text, json_text_at(json_get(from->family.row, "sliding"), key));
}

field config_for_layer(const config *from, const char *key) {
    const field general = config_stated(from, key);
    const field own = field_or(field_in(from->layer_keys, key), config_for_sliding(from, key));
    if (own.value) {
        take(from->in, general, NULL);
        return own;
    }
    if (config_has_trait(from, LAYER_LISTS) && json_length(general.value))
        return take_layer_entry(from->in, general, from->layer);
    return general;
}

field config_nullable(const config *from, const char *key) {
    const field stated = config_for_layer(from, key);
    return json_has(from->text.value, key) ? stated : field_or(stated, config_default(from, key));
}

field config_length(const config *from) {
    return reader_or_flag(from->in, config_value(from, "max_position_embeddings"), "max-position");
}
