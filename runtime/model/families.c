#include "model/families.h"

#include "base/text.h"
#include "model/patterns.h"

static const unsigned char table_text[] = {
#include "families.inc"
};

/* In the order of family_trait's bits. */
static const char *const trait_names[] = {
    "interleaved",  "deinterleaves", "partial",       "mrope_dealt",
    "wan_axes",     "alibi",         "full_first",    "full_last",
    "full_at_0",    "linear_rest",   "sliding_only",  "two_ropes",
    "scales_both",  "scales_full",   "layer_lists",   "yarn_is_longrope",
    "alpha_is_ntk", "gte_ntk",       "null_base_off", "fixed"};

static const char *const shape_keys[] = {
    "hidden_size",       "num_attention_heads",     "num_key_value_heads", "head_dim",
    "num_hidden_layers", "max_position_embeddings", "rope_theta"};

static json *section(const char *name) {
    static json *table;
    if (!table)
        table = json_parse((const char *)table_text, sizeof table_text, "", &(failure){0});
    return json_get(table, name);
}

/* The first key of `map` whose value has a pattern that matches `type`, or NULL. */
static const char *key_listing(const json *map, const char *type) {
    FOR_EACH_MEMBER (each, map)
        if (patterns_match(json_text(each.value), type))
            return each.key;
    return NULL;
}

static json *find_row(const char *table, const char *type) {
    AUTO_FREE char *text_type = text_format("%s_text", type);
    json *exact = NULL, *of_text = NULL;
    FOR_EACH_MEMBER (each, section(table)) {
        if (text_among(type, each.key))
            exact = each.value;
        if (text_among(text_type, each.key))
            of_text = each.value;
    }
    return exact ? exact : of_text;
}

static bool fits(const json *signature, const char *type, const json *keys) {
    bool same = text_among(*type ? type : "none", json_text_at(signature, "types"));
    FOR_EACH_MEMBER (wanted, json_get(signature, "has")) {
        const json *given = json_get(keys, wanted.key);
        same &= given && (!wanted.value || json_equal(given, wanted.value));
    }
    FOR_EACH_ITEM (lacking, json_get(signature, "lacks"))
        same &= !json_has(keys, json_text(lacking));
    return same;
}

static const json *find_signature(const char *type, const json *keys) {
    FOR_EACH_ITEM (signature, section("signatures"))
        if (fits(signature, type, keys))
            return signature;
    return NULL;
}

static void add_defaults(json *defaults, const json *row) {
    for (int i = 0; i < COUNT_OF(shape_keys); i++) {
        json *value = json_at(json_get(row, "shape"), i);
        if (json_number(value) > 0)
            json_set(defaults, shape_keys[i], json_share(value));
    }
    FOR_EACH_MEMBER (each, json_get(row, "defaults"))
        json_set(defaults, each.key, json_share(each.value));
}

family family_find(const char *type, const json *keys) {
    const char *wrapped = key_listing(section("wrappers"), type);
    const char *name = wrapped ? wrapped : type;
    const json *signature = find_signature(name, keys);
    if (signature)
        name = json_text_at(signature, "family");
    family found = {.name = name,
                    .row = find_row("families", name),
                    .attention = find_row("attention", name),
                    .defaults = json_new_map()};
    if (!found.row) {
        found.name = NULL;
        found.refusal = key_listing(section("refusals"), type);
        found.row = section("unknown");
    }
    add_defaults(found.defaults, found.row);
    add_defaults(found.defaults, signature);
    for (int i = 0; i < COUNT_OF(trait_names); i++)
        if (text_among(trait_names[i], json_text_at(found.row, "traits")))
            found.traits |= 1U << i;
    return found;
}

const char *family_spellings(const family *kind, const char *key) {
    const json *own = json_get(json_get(kind->row, "spellings"), key);
    if (!own)
        own = json_get(json_get(kind->attention, "spellings"), key);
    const json *common = json_get(section("spellings"), key);
    return own || common ? json_text(own ? own : common) : key;
}
