#include "base/json.h"

#include "base/files.h"

#include <json-c/json.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

json_kind json_kind_of(const json *value) {
    static const json_kind kinds[] = {
        [json_type_null] = JSON_NULL,     [json_type_boolean] = JSON_BOOL,
        [json_type_double] = JSON_NUMBER, [json_type_int] = JSON_NUMBER,
        [json_type_object] = JSON_MAP,    [json_type_array] = JSON_LIST,
        [json_type_string] = JSON_STRING};
    return kinds[json_object_get_type(value)];
}

bool json_has(const json *map, const char *key) {
    return json_object_object_get_ex(map, key, NULL);
}

json *json_get(const json *map, const char *key) { return json_object_object_get(map, key); }

int json_length(const json *list) {
    return json_kind_of(list) == JSON_LIST ? (int)json_object_array_length(list) : 0;
}

json *json_at(const json *list, int index) {
    return index >= 0 && index < json_length(list) ? json_object_array_get_idx(list, index) : NULL;
}

json **json_items(const json *list) {
    static json *none[1];
    return json_length(list) ? (json **)json_object_get_array(list)->array : none;
}

const char *json_text(const json *value) {
    return json_kind_of(value) == JSON_STRING ? json_object_get_string((json *)value) : "";
}

double json_number(const json *value) {
    return json_kind_of(value) == JSON_NUMBER ? json_object_get_double(value) : NAN;
}

bool json_true(const json *value) {
    return json_kind_of(value) == JSON_BOOL && json_object_get_boolean(value);
}

double json_number_or_bool(const json *value) {
    return json_kind_of(value) == JSON_BOOL ? json_true(value) : json_number(value);
}

bool json_next(const json *map, json_member *each) {
    if (json_kind_of(map) != JSON_MAP)
        return false;
    const struct lh_entry *previous = each->position;
    const struct lh_entry *entry = previous ? previous->next : json_object_get_object(map)->head;
    if (entry)
        *each = (json_member){lh_entry_k(entry), lh_entry_v(entry), entry};
    return entry != NULL;
}

json *json_keys(const json *map) {
    json *keys = json_new_list();
    FOR_EACH_MEMBER (each, map)
        json_append(keys, json_new_text(each.key));
    return keys;
}

static int keys_or_items(const json *value) {
    return json_kind_of(value) == JSON_MAP ? json_object_object_length(value) : json_length(value);
}

bool json_equal(const json *a, const json *b) {
    if (json_kind_of(a) != json_kind_of(b))
        return false;
    if (json_kind_of(a) == JSON_NUMBER) /* json-c tells 8 from 8.0, which other tools do not keep */
        return json_number(a) == json_number(b);
    if (json_kind_of(a) < JSON_LIST)
        return json_object_equal((json *)a, (json *)b);
    bool same = keys_or_items(a) == keys_or_items(b);
    for (int i = 0; same && i < json_length(a); i++)
        same = json_equal(json_at(a, i), json_at(b, i));
    FOR_EACH_MEMBER (each, a)
        same = same && json_has(b, each.key) && json_equal(each.value, json_get(b, each.key));
    return same;
}

const char *json_text_at(const json *map, const char *key) { return json_text(json_get(map, key)); }
double json_number_at(const json *map, const char *key) { return json_number(json_get(map, key)); }
int json_int_at(const json *map, const char *key) { return (int)json_number_at(map, key); }

bool json_text_is(const json *map, const char *key, const char *text) {
    return strcmp(json_text_at(map, key), text) == 0;
}

int json_index(const json *list, const char *text) {
    for (int i = 0; i < json_length(list); i++)
        if (strcmp(json_text(json_at(list, i)), text) == 0)
            return i;
    return -1;
}

json *json_find(const json *list, const char *key, const char *text) {
    FOR_EACH_ITEM (map, list)
        if (json_text_is(map, key, text))
            return map;
    return NULL;
}

json *json_new_map(void) { return memory_checked(json_object_new_object()); }
json *json_new_list(void) { return memory_checked(json_object_new_array()); }
json *json_new_bool(bool value) { return memory_checked(json_object_new_boolean(value)); }
json *json_new_int(int64_t value) { return memory_checked(json_object_new_int64(value)); }

json *json_new_text(const char *text) {
    return text ? memory_checked(json_object_new_string(text)) : NULL;
}

json *json_new_number(double value) {
    return isfinite(value) ? memory_checked(json_object_new_double(value)) : NULL;
}

json *json_new_rounded(double value, int digits) {
    if (!isfinite(value))
        return NULL;
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, value);
    const double rounded = strtod(text, NULL);
    snprintf(text, sizeof text, "%.15g", rounded); /* 123000 rather than 1.23e+05 */
    return memory_checked(json_object_new_double_s(rounded, text));
}

json *json_set(json *map, const char *key, json *value) {
    memory_checked(json_object_object_add(map, key, value) == 0 ? map : NULL);
    return value;
}

json *json_append(json *list, json *value) {
    memory_checked(json_object_array_add(list, value) == 0 ? list : NULL);
    return value;
}

void json_append_format(json *list, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_append(list, json_new_text(text));
}

void json_append_once(json *list, const char *text) {
    if (json_index(list, text) < 0)
        json_append(list, json_new_text(text));
}

json *json_share(json *value) { return json_object_get(value); }
json *json_take(json *map, const char *key) {
    json *value = json_share(json_get(map, key));
    json_object_object_del(map, key);
    return value;
}

json *json_subset(const json *map, const char *const *keys) {
    json *subset = json_new_map();
    for (; *keys; keys++)
        json_set(subset, *keys, json_share(json_get(map, *keys)));
    return subset;
}

void json_free(json *value) { json_object_put(value); }

json *json_parse(const char *text, size_t length, const char *name, failure *why) {
    const size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_tokener *parser = memory_checked(json_tokener_new_ex(JSON_MAX_DEPTH));
    json *value = json_tokener_parse_ex(parser, text + mark, (int)(length - mark));
    const enum json_tokener_error error = json_tokener_get_error(parser);
    const size_t end = mark + json_tokener_get_parse_end(parser);
    json_tokener_free(parser);
    if (error == json_tokener_success && end == length && json_kind_of(value) == JSON_MAP)
        return value;

    int line = 1;
    for (size_t i = 0; i < end && i < length; i++)
        line += text[i] == '\n';
    fail(why, FAILED_INPUT, "%s: line %d: not a JSON object (%s); restore or download it again",
         name, line,
         error == json_tokener_continue  ? "the file is cut short"
         : error != json_tokener_success ? json_tokener_error_desc(error)
         : end < length                  ? "text follows the end"
                                         : "it holds another kind of value");
    json_free(value);
    return NULL;
}

json *json_parse_first(const char *text, size_t length) {
    json_tokener *parser = memory_checked(json_tokener_new_ex(JSON_MAX_DEPTH));
    json *value = json_tokener_parse_ex(parser, text, (int)length);
    json_tokener_free(parser);
    return value;
}

json *json_load(const char *path, size_t max_bytes, failure *why) {
    size_t length = 0;
    AUTO_FREE char *text = file_read(path, max_bytes, &length, why);
    return text ? json_parse(text, length, path, why) : NULL;
}

const char *json_compact(json *value) {
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void write_pretty(FILE *out, json *value, int depth, int indent) {
    const bool map = json_kind_of(value) == JSON_MAP;
    AUTO_JSON json *items = map ? json_keys(value) : json_share(value);
    const int count = json_length(items);
    if (!depth || !count || (!map && json_kind_of(json_at(value, 0)) < JSON_LIST)) {
        fputs(json_compact(value), out);
        return;
    }
    fputc(map ? '{' : '[', out);
    for (int i = 0; i < count; i++) {
        json *item = json_at(items, i);
        fprintf(out, "%s\n%*s", i ? "," : "", indent + 2, "");
        if (map)
            fprintf(out, "%s: ", json_compact(item));
        write_pretty(out, map ? json_get(value, json_text(item)) : item, depth - 1, indent + 2);
    }
    fprintf(out, "\n%*s%c", indent, "", map ? '}' : ']');
}

char *json_pretty(json *value, int depth) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));
    write_pretty(out, value, depth, 0);
    fputc('\n', out);
    return memory_checked(fclose(out) == 0 ? text : NULL);
}
