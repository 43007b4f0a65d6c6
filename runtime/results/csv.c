#include "results/comparison.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static const char *const host_keys[] = {"cpu", "microarchitecture", "core_kind", NULL};
static const char *const candidate_keys[] = {"name", "outcome", "detail", "error", NULL};

/* A comma and a cell. A spreadsheet takes a cell that starts with an apostrophe as text. */
static void put_text(FILE *out, const char *text) {
    fputs(",\"", out);
    const char first = text[strspn(text, " \t\r\n")];
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    AUTO_FREE char *flat = text_format("%s", text);
    text_flatten(flat);
    for (const char *at = flat; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void put_number(FILE *out, double number, int digits) {
    fputc(',', out);
    if (isfinite(number))
        fprintf(out, "%.*g", digits, number);
}

static void put_value(FILE *out, const json *value) {
    if (json_kind_of(value) == JSON_STRING)
        put_text(out, json_text(value));
    else
        put_number(out, json_number_or_bool(value), 15);
}

/* The map's values for these keys, or with no map the keys themselves. */
static void put_fields(FILE *out, const json *map, const char *const *keys) {
    for (; *keys; keys++)
        if (map)
            put_value(out, json_get(map, *keys));
        else
            put_text(out, *keys);
}

/* The columns that depend on the results. Each is a map, whose keys are the columns' names. */
typedef struct {
    json *key, *shape, *units, *axes, *counters;
    json *problem; /* the first three together */
} columns;

static void add_keys(json *names, const json *map) {
    FOR_EACH_MEMBER (each, map)
        json_set(names, each.key, NULL);
}

static void find_columns(const json *result, const columns *found) {
    FOR_EACH_ITEM (name, json_get(json_get(result, "counters"), "names"))
        json_set(found->counters, json_text(name), NULL);
    FOR_EACH_ITEM (record, json_get(result, "problems")) {
        add_keys(found->key, json_get(record, "key"));
        add_keys(found->shape, json_get(record, "shape"));
        json_set(found->units, json_text_at(record, "unit"), NULL);
        FOR_EACH_ITEM (candidate, json_get(record, "candidates"))
            add_keys(found->axes, json_get(candidate, "axes"));
    }
}

static void put_headings(FILE *out, const char *prefix, const json *names) {
    FOR_EACH_MEMBER (name, names) {
        AUTO_FREE char *heading = text_format("%s%s", prefix, name.key);
        put_text(out, heading);
    }
}

static void put_named(FILE *out, const json *map, const json *names) {
    FOR_EACH_MEMBER (name, names)
        put_value(out, json_get(map, name.key));
}

static void put_head(FILE *out, const columns *names) {
    fputs("machine,file", out);
    put_fields(out, NULL, host_keys);
    fputs(",compiler,max_isa,model,threads", out);
    put_headings(out, "", names->problem);
    fputs(",elements,bytes", out);
    put_fields(out, NULL, candidate_keys);
    fputs(",winner,within_noise,over_winner,stage,ns,ns_low,ns_high,floor_ratio", out);
    put_headings(out, "axis_", names->axes);
    put_headings(out, "count_", names->counters);
    fputc('\n', out);
}

/* What is a size for one problem may be in another's key or shape, so they share its column. */
static void put_problem(FILE *out, const entry *one, const columns *names) {
    const json *key = json_get(one->record, "key"), *shape = json_get(one->record, "shape");
    FOR_EACH_MEMBER (name, names->problem) {
        const bool is_size = json_text_is(one->record, "unit", name.key);
        put_value(out, is_size ? json_get(one->timed_case, "size")
                               : json_get(json_has(key, name.key) ? key : shape, name.key));
    }
    put_fields(out, one->timed_case, (const char *[]){"elements", "bytes", NULL});
}

static void put_row(FILE *out, const entry *one, const json *candidate, const columns *names) {
    const setup *on = one->on;
    fprintf(out, "%d", on->number);
    put_text(out, on->file);
    put_fields(out, on->host, host_keys);
    put_value(out, json_get(on->compiler, "version"));
    put_value(out, json_get(json_get(on->result, "settings"), "max_isa"));
    put_value(out, json_get(json_get(on->result, "model"), "name"));
    fprintf(out, ",%d", on->threads);
    put_problem(out, one, names);
    put_fields(out, candidate, candidate_keys);

    const json *timing = candidate_timing(candidate, one->case_index);
    const difference loss = entry_loss(one, candidate);
    fprintf(out, ",%d,%d", candidate == one->winner, loss.within_noise);
    put_number(out, loss.ratio, 4);
    put_value(out, json_get(timing, "stage"));
    for (int part = 0; part < 3; part++)
        put_value(out, json_at(json_get(timing, "ns"), part));
    put_value(out, json_get(timing, "floor_ratio"));
    put_named(out, json_get(candidate, "axes"), names->axes);
    FOR_EACH_MEMBER (counter, names->counters)
        put_number(out, timing_count(on, timing, counter.key), 15);
    fputc('\n', out);
}

void csv_write(FILE *out, const comparison *among) {
    AUTO_JSON json *key = json_new_map(), *shape = json_new_map(), *units = json_new_map();
    AUTO_JSON json *axes = json_new_map(), *counters = json_new_map(), *fields = json_new_map();
    const columns names = {key, shape, units, axes, counters, fields};
    FOR_EACH_ITEM (result, among->set->results)
        find_columns(result, &names);
    FOR_EACH_MEMBER (unit, units)
        json_take(shape, unit.key);
    json_take(key, "threads"); /* every row has that column */
    add_keys(fields, key), add_keys(fields, shape), add_keys(fields, units);
    put_head(out, &names);
    for (const comparison_row *row = among->rows; row < among->rows + among->count; row++)
        for (const entry *one = row->entries; one < row->entries + row->count; one++)
            FOR_EACH_ITEM (candidate, json_get(one->record, "candidates"))
                put_row(out, one, candidate, &names);
}
