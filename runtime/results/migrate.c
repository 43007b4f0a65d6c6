#include "results/result_set.h"

#include "ops/problems.h"

/* Moves those of the fields that the map has into a new map. The list ends with NULL. */
static json *take_fields(json *map, const char *const *fields) {
    json *taken = json_new_map();
    for (; *fields; fields++)
        if (json_has(map, *fields))
            json_set(taken, *fields, json_take(map, *fields));
    return taken;
}

static void rename_field(json *map, const char *from, const char *to) {
    if (json_has(map, from))
        json_set(map, to, json_take(map, from));
}

static void rename_value(json *map, const char *field, const char *from, const char *to) {
    if (json_text_is(map, field, from))
        json_set(map, field, json_new_text(to));
}

/* Names stay as they were written. */
static void candidate_to_format_2(const json *candidate) {
    json *axes = json_get(candidate, "axes");
    rename_field(axes, "weave", "token_streams");
    rename_value(axes, "form", "twins", "pack2");
    rename_value(axes, "form", "words", "shiftmask");
    FOR_EACH_ITEM (timing, json_get(candidate, "timings"))
        rename_value(timing, "stage", "heat", "shortlist");
}

/* Format 1 gave every problem the rotation's fields. With no pairs, head_dim held the keys. */
static void problem_to_format_2(json *record) {
    const operation *op = operation_named(json_text_at(record, "op"));
    const bool rotates = json_number_at(record, "pairs") != 0;
    json_set(record, "operation", json_new_text(op ? op->name : json_text_at(record, "op")));
    json_set(record, "key",
             take_fields(record, (const char *[]){"op", "dtype", rotates ? "layout" : NULL, "pairs",
                                                  "distance", NULL}));
    json *shape = json_set(record, "shape",
                           take_fields(record, (const char *[]){"head_dim", "q_heads", "kv_heads",
                                                                "shared_key", NULL}));
    if (!rotates)
        rename_field(shape, "head_dim", "keys");
    json_set(record, "unit", json_new_text("tokens"));
    rename_field(record, "contests", "cases");
    FOR_EACH_ITEM (timed, json_get(record, "cases")) {
        rename_field(timed, "tokens", "size");
        rename_field(timed, "cache_tokens", "cache_size");
    }
    FOR_EACH_ITEM (candidate, json_get(record, "candidates"))
        candidate_to_format_2(candidate);
}

void result_migrate(json *result) {
    if (json_number_at(result, "format") != 1)
        return;
    FOR_EACH_ITEM (record, json_get(result, "problems"))
        if (json_kind_of(record) == JSON_MAP)
            problem_to_format_2(record);
    json_set(result, "format", json_new_int(2));
}
