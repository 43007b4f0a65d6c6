#include "results/schema.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { INTEGER = JSON_MAP + 1, TYPES };
static const char *const type_names[TYPES] = {
    [JSON_NULL] = "null",  [JSON_BOOL] = "boolean", [JSON_NUMBER] = "number", [INTEGER] = "integer",
    [JSON_LIST] = "array", [JSON_MAP] = "object",   [JSON_STRING] = "string"};

typedef struct {
    const char *key;
    bool required;
    schema *rules;
} property;

/* Keywords are looked up once, since a hundred results hold millions of values. */
struct schema {
    const char *types[TYPES];                      /* the names of those allowed */
    double minimum, maximum, min_items, max_items; /* NAN: no limit */
    json *keys;
    property *properties;
    int property_count;
    const json *named;
    schema *items, *others;
};

static schema *compile(const json *node, const json *definitions) {
    if (!node)
        return NULL;
    if (json_has(node, "$ref"))
        node = json_get(definitions, strrchr(json_text_at(node, "$ref"), '/') + 1);
    schema *rules = memory_zeroed(1, sizeof *rules);
    const json *type = json_get(node, "type");
    for (int i = 0; i < TYPES; i++)
        if (strcmp(json_text(type), type_names[i]) == 0 || json_index(type, type_names[i]) >= 0)
            rules->types[i] = type_names[i];
    rules->minimum = json_number_at(node, "minimum");
    rules->maximum = json_number_at(node, "maximum");
    rules->min_items = json_number_at(node, "minItems");
    rules->max_items = json_number_at(node, "maxItems");
    rules->items = compile(json_get(node, "items"), definitions);
    rules->others = compile(json_get(node, "additionalProperties"), definitions);
    rules->named = json_get(node, "properties");
    rules->keys = json_keys(rules->named);
    rules->property_count = json_length(rules->keys);
    rules->properties = memory_zeroed(rules->property_count + 1, sizeof(property));
    for (int i = 0; i < rules->property_count; i++) {
        const char *key = json_text(json_at(rules->keys, i));
        rules->properties[i] = (property){key, json_index(json_get(node, "required"), key) >= 0,
                                          compile(json_get(rules->named, key), definitions)};
    }
    return rules;
}

schema *schema_compile(const json *document) {
    return compile(document, json_get(document, "$defs"));
}

void schema_free(schema *rules) {
    if (!rules)
        return;
    for (int i = 0; i < rules->property_count; i++)
        schema_free(rules->properties[i].rules);
    schema_free(rules->items);
    schema_free(rules->others);
    json_free(rules->keys);
    free(rules->properties);
    free(rules);
}

/* A message grows at its front, by a step of the path for each level that it passes. */
static bool within(const char *key, failure *why) {
    const bool deeper = !strchr(" [", why->text[0]);
    return fail(why, FAILED_INPUT, "%.60s%s%s", *key ? key : "\"\"", deeper ? "." : "", why->text);
}

static bool check_map(const schema *rules, const json *map, failure *why) {
    for (const property *each = rules->properties; each->key; each++) {
        const json *value = json_get(map, each->key);
        if (!value && !json_has(map, each->key)) {
            if (each->required)
                return fail(why, FAILED_INPUT, "%s is missing", each->key);
        } else if (!schema_check(each->rules, value, why)) {
            return within(each->key, why);
        }
    }
    json *keys = rules->others ? json_keys(map) : NULL;
    bool valid = true;
    for (int i = 0; valid && i < json_length(keys); i++) {
        const char *key = json_text(json_at(keys, i));
        valid = json_has(rules->named, key) ||
                schema_check(rules->others, json_get(map, key), why) || within(key, why);
    }
    json_free(keys);
    return valid;
}

static bool check_list(const schema *rules, const json *list, failure *why) {
    const int count = json_length(list);
    if (count < rules->min_items || count > rules->max_items)
        return fail(why, FAILED_INPUT, " has too %s items",
                    count < rules->min_items ? "few" : "many");
    for (int i = 0; rules->items && i < count; i++)
        if (!schema_check(rules->items, json_at(list, i), why))
            return fail(why, FAILED_INPUT, "[%d]%s%s", i, strchr(" [", why->text[0]) ? "" : ".",
                        why->text);
    return true;
}

bool schema_check(const schema *rules, const json *value, failure *why) {
    const json_kind kind = json_kind_of(value);
    const double number = json_number(value);
    if (!rules->types[kind] && !(rules->types[INTEGER] && number == floor(number))) {
        char *allowed = text_join(rules->types, TYPES);
        fail(why, FAILED_INPUT, " is %.40s, and its type should be %s", json_compact((json *)value),
             allowed);
        free(allowed);
        return false;
    }
    if (kind == JSON_NUMBER &&
        (!isfinite(number) || number < rules->minimum || number > rules->maximum))
        return fail(why, FAILED_INPUT, " is %g, which is out of range", number);
    return kind == JSON_MAP    ? check_map(rules, value, why)
           : kind == JSON_LIST ? check_list(rules, value, why)
                               : true;
}
