/* json-c keeps the last of two equal keys, cuts a key at a zero byte, clamps integers and allocates
 * without limit, all in silence. A scan of the tokens finds these cases; syntax is left to json-c.
 */
#include "model/config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The largest published configs list each quantised tensor, in some 25,000 objects. */
enum { MAX_CONTAINERS = 100000, MAX_VALUES = 200000, MAX_KEY_BYTES = 1024 };

#define SPACE " \t\r\n"

typedef struct {
    reader *in;
    const char *text, *end;
    const char *string; /* where the last string starts */
    char key[80];       /* the last key, for messages */
    size_t repeat_span; /* the bytes between repeats of a key, which bound the cost of comparing */
    int depth;
    json *keys[JSON_MAX_DEPTH + 1]; /* for each open map, where the value of each key starts */
} scan;

/* json-c also accepts comments and single quotes. */
static const char *token_end(const char *at) {
    if (*at == '"' || *at == '\'') {
        const char quote = *at++;
        while (*at && *at != quote)
            at += *at == '\\' && at[1] ? 2 : 1;
        return *at ? at + 1 : at;
    }
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : at + strlen(at);
    }
    const size_t length = strcspn(at, SPACE "{}[]:,\"'/");
    return at + (length ? length : 1);
}

static int line_of(const scan *state, const char *at) {
    int line = 1;
    for (const char *each = state->text; each < at; each++)
        line += *each == '\n';
    return line;
}

static void check_repeat(scan *state, const char *first, const char *second) {
    state->repeat_span += second - first;
    if (state->repeat_span > CONFIG_MAX_BYTES) {
        reader_refuse(state->in, "%s is one of many keys that stand twice; remove the repeats",
                      state->key);
        return;
    }
    AUTO_JSON json *earlier = json_parse_first(first, state->end - first);
    AUTO_JSON json *later = json_parse_first(second, state->end - second);
    if (!json_equal(earlier, later))
        reader_refuse(state->in,
                      "%s stands twice, as %.40s in line %d and as %.40s in line %d; "
                      "remove the wrong one",
                      state->key, json_compact(earlier), line_of(state, first), json_compact(later),
                      line_of(state, second));
}

/* Called at the colon after a key. */
static void check_key(scan *state, const char *colon) {
    const size_t length = token_end(state->string) - state->string;
    if (length > MAX_KEY_BYTES || memmem(state->string, length, "\\u0000", 6)) {
        reader_refuse(state->in,
                      "line %d: a key has a zero byte or more than %d bytes; is it the right file?",
                      line_of(state, colon), MAX_KEY_BYTES);
        return;
    }
    AUTO_JSON json *key = json_parse_first(state->string, length);
    snprintf(state->key, sizeof state->key, "%s", json_text(key));
    json *seen = state->keys[state->depth];
    const json *earlier = json_get(seen, json_text(key));
    if (earlier)
        check_repeat(state, state->text + (size_t)json_number(earlier), colon + 1);
    json_set(seen, json_text(key), json_new_int(colon + 1 - state->text));
}

static void check_integer(const scan *state, const char *token, const char *end) {
    char *parsed = NULL;
    errno = 0;
    if (*token == '-')
        (void)strtoll(token, &parsed, 10);
    else
        (void)strtoull(token, &parsed, 10);
    if (errno == ERANGE && parsed == end)
        reader_refuse(state->in,
                      "line %d: %s is %.*s, which does not fit 64 bits; write it with an "
                      "exponent, as %g",
                      line_of(state, token), state->key, (int)(end - token < 40 ? end - token : 40),
                      token, strtod(token, NULL));
}

/* For text that json-c has accepted. */
static void check_nothing_is_lost(scan *state) {
    for (const char *at = state->text; *at && !state->in->failed; at = token_end(at)) {
        if (*at == '{' && state->depth < JSON_MAX_DEPTH)
            state->keys[++state->depth] = json_new_map();
        else if (*at == '}' && state->depth > 0)
            json_free(state->keys[state->depth--]);
        else if (*at == '"' || *at == '\'')
            state->string = at;
        else if (*at == ':' && state->string && state->depth > 0)
            check_key(state, at);
        else if (strchr("-0123456789", *at))
            check_integer(state, at, token_end(at));
    }
    while (state->depth > 0)
        json_free(state->keys[state->depth--]);
}

static void check_size(reader *in, const char *text) {
    int containers = 0, commas = 0;
    for (const char *at = text; *at; at = token_end(at)) {
        containers += *at == '{' || *at == '[';
        commas += *at == ',';
    }
    if (containers > MAX_CONTAINERS || commas >= MAX_VALUES)
        reader_refuse(in,
                      "holds more than %d objects and lists, or %d values; is it the right file?",
                      MAX_CONTAINERS, MAX_VALUES);
}

json *config_parse(reader *in, const char *text, size_t length) {
    check_size(in, text);
    if (in->failed)
        return NULL;
    AUTO_JSON json *root = json_parse(text, length, in->file, in->why);
    in->failed = !root;
    check_nothing_is_lost(&(scan){.in = in, .text = text, .end = text + length});
    return in->failed ? NULL : json_share(root);
}
