#include "results/schema.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { INTEGER = JSON_MAP + 1, TYPES };
static const char *const type_names[TYPES] = {
    [JSON_NULL] = "null",  [JSON_BOOL] = "boolean", [JSON_NUMBER] = "number", [INTEGER] = "integer",
    [JSON_LIST] = "array", [JSON_MAP] = "object",   [JSON_STRING] = "string"};

static bool check(const json *rules, const json *definitions, const json *value, failure *why);

/* A message grows at its front, by a step of the path for each level that it passes. */
static bool within(const char *step, failure *why) {
    const bool deeper = !strchr(" [", why->text[0]);
    return fail(why, FAILED_INPUT, "%.60s%s%s", *step ? step : "\"\"", deeper ? "." : "",
                why->text);
}

static bool check_map(const json *rules, const json *definitions, const json *map, failure *why) {
    const json *named = json_get(rules, "properties");
    FOR_EACH_MEMBER (property, named) {
        const bool present = json_has(map, property.key);
        if (!present && json_index(json_get(rules, "required"), property.key) >= 0)
            return fail(why, FAILED_INPUT, "%s is missing", property.key);
        if (present && !check(property.value, definitions, json_get(map, property.key), why))
            return within(property.key, why);
    }
    const json *others = json_get(rules, "additionalProperties");
    FOR_EACH_MEMBER (each, map)
        if (others && !json_has(named, each.key) && !check(others, definitions, each.value, why))
            return within(each.key, why);
    return true;
}

static bool check_list(const json *rules, const json *definitions, const json *list, failure *why) {
    const int count = json_length(list);
    const bool too_few = count < json_number_at(rules, "minItems");
    if (too_few || count > json_number_at(rules, "maxItems"))
        return fail(why, FAILED_INPUT, " has too %s items", too_few ? "few" : "many");
    const json *items = json_get(rules, "items");
    for (int i = 0; items && i < count; i++)
        if (!check(items, definitions, json_at(list, i), why)) {
            AUTO_FREE char *step = text_format("[%d]", i);
            return within(step, why);
        }
    return true;
}

static bool allows(const json *types, int type) {
    return strcmp(json_text(types), type_names[type]) == 0 ||
           json_index(types, type_names[type]) >= 0;
}

/* A limit that is not there reads as NAN, so no number is beyond it. */
static bool check(const json *rules, const json *definitions, const json *value, failure *why) {
    if (json_has(rules, "$ref"))
        rules = json_get(definitions, strrchr(json_text_at(rules, "$ref"), '/') + 1);
    const json *types = json_get(rules, "type");
    const json_kind kind = json_kind_of(value);
    const double number = json_number(value);
    if (!allows(types, kind) && !(allows(types, INTEGER) && number == floor(number))) {
        const char *allowed[TYPES];
        for (int type = 0; type < TYPES; type++)
            allowed[type] = allows(types, type) ? type_names[type] : NULL;
        AUTO_FREE char *names = text_join(allowed, TYPES);
        return fail(why, FAILED_INPUT, " is %.40s, and its type should be %s",
                    json_compact((json *)value), names);
    }
    if (kind == JSON_NUMBER && (!isfinite(number) || number < json_number_at(rules, "minimum") ||
                                number > json_number_at(rules, "maximum")))
        return fail(why, FAILED_INPUT, " is %g, which is out of range", number);
    if (kind == JSON_MAP)
        return check_map(rules, definitions, value, why);
    return kind != JSON_LIST || check_list(rules, definitions, value, why);
}

bool schema_check(const json *schema, const json *value, failure *why) {
    return check(schema, json_get(schema, "$defs"), value, why);
}
