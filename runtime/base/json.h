/* JSON values. This is the one module that talks to json-c. */
#pragma once

#include "base/failure.h"
#include "base/memory.h"

#include <stddef.h>
#include <stdint.h>

typedef struct json_object json; /* NULL is JSON's null, and also what a missing key gives */

/* Reading. Each of these accepts a value of any type, and NULL. */

typedef enum { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_LIST, JSON_MAP } json_kind;

json_kind json_kind_of(const json *value);
bool json_has(const json *map, const char *key);
json *json_get(const json *map, const char *key);
int json_length(const json *list);
json *json_at(const json *list, int index);
const char *json_text(const json *value);      /* "" unless it is a string */
double json_number(const json *value);         /* NAN unless it is a number */
double json_number_or_bool(const json *value); /* the same, with true as 1 and false as 0 */
bool json_true(const json *value);
json *json_keys(const json *map); /* a new list */
bool json_equal(const json *a, const json *b);

/* Loops over a map, with a json_member, and over a list, which must not grow meanwhile. They
 * evaluate the map or the list more than once. */
typedef struct {
    const char *key;
    json *value;
    const void *position;
} json_member;
bool json_next(const json *map, json_member *each); /* `each` starts zeroed */
json **json_items(const json *list);
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare
#define FOR_EACH_MEMBER(each, map) for (json_member each = {0}; json_next(map, &(each));)
#define FOR_EACH_ITEM(item, list)                                                                  \
    for (json *item = NULL, **item##_next = json_items(list),                                      \
              **item##_end = item##_next + json_length(list);                                      \
         item##_next < item##_end && ((item) = *item##_next, true); item##_next++)
// NOLINTEND(bugprone-macro-parentheses)

const char *json_text_at(const json *map, const char *key);
bool json_text_is(const json *map, const char *key, const char *text);
double json_number_at(const json *map, const char *key);
int json_int_at(const json *map, const char *key); /* for a number known to fit */

int json_index(const json *list, const char *text);                   /* or -1 */
json *json_find(const json *list, const char *key, const char *text); /* the first such map */

/* Building. A container takes over the value that it is given, and returns it. */

json *json_new_map(void);
json *json_new_list(void);
json *json_new_text(const char *text); /* null for NULL */
json *json_new_bool(bool value);
json *json_new_int(int64_t value);
json *json_new_number(double value);              /* reads back exactly; null unless finite */
json *json_new_rounded(double value, int digits); /* significant digits; null unless finite */
json *json_set(json *map, const char *key, json *value);
json *json_append(json *list, json *value);
void json_append_format(json *list, const char *format, ...) __attribute__((format(printf, 2, 3)));
void json_append_once(json *list, const char *text); /* unless the list has that text */
json *json_share(json *value);                       /* one more owner */
void json_free(json *value);
#define AUTO_JSON AUTO_CLOSE(json_free_at) /* a local variable that is freed with its scope */
static inline void json_free_at(json **value) { json_free(*value); }
json *json_take(json *map, const char *key); /* removes the field, and hands over its value */

/* A new map that shares these fields of another. The list ends with NULL. */
json *json_subset(const json *map, const char *const *keys);

/* Text. Parsing accepts a byte-order mark, Infinity and NaN; the top level must be a map. */

#define JSON_MAX_DEPTH 64

json *json_parse(const char *text, size_t length, const char *name, failure *why);
json *json_load(const char *path, size_t max_bytes, failure *why);
json *json_parse_first(const char *text, size_t length); /* the value at the start, of any kind */
const char *json_compact(json *value);                   /* owned by the value */

/* A new string. Containers nested deeper than `depth`, and lists of scalars, take one line. */
char *json_pretty(json *value, int depth);
