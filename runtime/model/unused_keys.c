/* reader_refuse_unused: a file is read rightly or refused, so no key that could matter is passed
 * over in silence. */
#include "model/reader.h"

#include "base/text.h"
#include "model/patterns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Each key is matched against some hundred patterns. A longer key is suspect without that. */
enum { MAX_UNUSED_KEYS = 4096, MAX_MATCHED_BYTES = 160 };

#define ROPE_KEYS "rope* *[!p]rope* *rotar* yarn" /* not "property" */

/* Names that could bear on the rotation, the heads or which layers attend. */
static const char suspect_keys[] = ROPE_KEYS
    " *rotat* *theta* *ntk* *yarn* *alibi* *nope* *freq* *scal* *factor* *base* *polat* *partial* "
    "*section* *interleav* *neox* *traditional* *layout* *axes* *axial* "
    "*pos* *seq*len* *context* *ctx* *max*len* "
    "*head* *kv* *qk* *query* *key* *gqa* *mqa* *mla* *dim* *width* *hidden*size* *embd* "
    "*emb*size* *embed* d?model dmodel "
    "*attn* *attention* *layer* *block* *depth* *window* *sliding* *swa* *hybrid* *recurrent* "
    "*pattern*";

/* How closely a key is looked at. The keys under it are looked at no less closely. */
typedef enum { BY_NAME, SUSPECT, IN_ROPE_BLOCK } scrutiny;

typedef struct {
    const reader *in;
    const char *harmless;
    json *names; /* a map from the keys found to their values */
    int examined;
} search;

static bool has_value(json *value, const char *wanted) {
    if (strcmp(wanted, "*") == 0)
        return true;
    char *end = NULL;
    if (json_kind_of(value) == JSON_NUMBER)
        return strtod(wanted, &end) == json_number(value) && !*end;
    if (json_kind_of(value) == JSON_STRING && *wanted != '"')
        return strcmp(wanted, json_text(value)) == 0;
    return strcmp(wanted, json_compact(value)) == 0;
}

static bool is_harmless(const char *patterns, const char *key, json *value, scrutiny level) {
    FOR_EACH_WORD (pattern, patterns) {
        char *equals = strchr(pattern.text, '=');
        if (equals)
            *equals = '\0';
        if (pattern_matches(pattern.text, key) &&
            (equals ? has_value(value, equals + 1) : level != IN_ROPE_BLOCK))
            return true;
    }
    return false;
}

/* A key's name for --ignore-keys has no indices into lists, and _ for each character that a shell
 * or a list with commas could misread. */
static void add_name(search *found, field key) {
    char name[sizeof key.origin];
    size_t length = 0;
    for (const char *each = key.origin; *each; each++) {
        const size_t digits = strspn(each + 1, "0123456789");
        if (*each == '[' && each[digits + 1] == ']')
            each += digits + 1;
        else
            name[length++] = isalnum((unsigned char)*each) || *each == '.' ? *each : '_';
    }
    name[length] = '\0';
    json_set(found->names, length ? name : "_", json_share(key.value));
}

static void find_unused(search *found, field at, scrutiny level) {
    const bool holds_maps = json_kind_of(json_at(at.value, 0)) == JSON_MAP;
    if (level != BY_NAME && json_kind_of(at.value) != JSON_MAP && !holds_maps)
        add_name(found, at);
    for (int i = 0; holds_maps && i < json_length(at.value); i++)
        if (json_at(at.value, i))
            find_unused(found, field_at(at, i), level);

    json_member each = {0};
    while (found->examined <= MAX_UNUSED_KEYS && json_next(at.value, &each)) {
        const field entry = field_in(at, each.key);
        if (!entry.value || is_taken(found->in, entry))
            continue;
        found->examined++;
        const bool too_long = strlen(each.key) > MAX_MATCHED_BYTES;
        if (!too_long && is_harmless(found->harmless, each.key, entry.value, level))
            continue;
        if (too_long || patterns_match(ROPE_KEYS, each.key))
            find_unused(found, entry, IN_ROPE_BLOCK);
        else if (level == BY_NAME && patterns_match(suspect_keys, each.key))
            find_unused(found, entry, SUSPECT);
        else
            find_unused(found, entry, level);
    }
}

static bool is_waived(const reader *in, const char *name) {
    const char *given = option_text(in->flags, "ignore-keys");
    AUTO_FREE char *list = text_format(",%s,", given ? given : ""),
                   *entry = text_format(",%s,", name);
    return strstr(list, entry) || strcmp(list, ",all,") == 0;
}

/* The flag in the message replaces the one given, so it also names the keys waived already. */
static void refuse_unless_waived(reader *in, const json *names, const char *at_stake) {
    json_member each = {0}, first = {0};
    char list[512] = "";
    while (json_next(names, &each)) {
        if (!first.key && !is_waived(in, each.key))
            first = each;
        const size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s", length ? "," : "", each.key);
    }
    if (!first.key)
        return;
    char value[48];
    text_copy_valid(value, sizeof value, json_compact(first.value));
    reader_refuse(
        in,
        "%s is %s, which was not used but could change %s; to read the file all the same, "
        "give --ignore-keys %s",
        first.key, value, at_stake, strlen(list) < sizeof list - 1 ? list : "all");
}

void reader_refuse_unused(reader *in, field map, const char *harmless) {
    if (in->failed)
        return;
    search found = {.in = in, .harmless = harmless, .names = json_new_map()};
    find_unused(&found, map, in->into->family_is_known ? BY_NAME : SUSPECT);
    if (found.examined > MAX_UNUSED_KEYS && !is_waived(in, "all"))
        reader_refuse(in,
                      "has more than %d keys that were not used; if none of them bears on "
                      "the rotation, give --ignore-keys all",
                      MAX_UNUSED_KEYS);
    json_free(in->into->unused);
    in->into->unused = json_keys(found.names);
    refuse_unless_waived(in, found.names, "the rotation, the heads or which layers attend");
    json_free(found.names);
}

void reader_check_attention_keys(reader *in, field map, const attention_keys *keys) {
    if (in->failed)
        return;
    /* The keys that were waived already stay in the list, and so in the flag of the message. */
    search found = {.names = json_new_map()}, left = {.names = in->into->left_to_engine};
    for (int i = 0; i < json_length(in->into->unused); i++)
        json_set(found.names, json_text(json_at(in->into->unused, i)), NULL);
    json_member each = {0};
    while (json_next(map.value, &each)) {
        const bool is_left = patterns_match(keys->left_to_engine, each.key);
        if (!each.value || !(is_left || patterns_match(keys->suspect, each.key)) ||
            is_harmless(keys->harmless, each.key, each.value, BY_NAME))
            continue;
        const field entry = field_in(map, each.key);
        if (is_left)
            add_name(&left, entry);
        else if (!is_taken(in, entry))
            add_name(&found, entry);
    }
    refuse_unless_waived(in, found.names, "the attention");
    if (!in->failed) {
        json_free(in->into->unused);
        in->into->unused = json_keys(found.names);
    }
    json_free(found.names);
}
