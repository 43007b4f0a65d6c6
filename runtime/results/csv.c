#include "results/csv.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const host_keys[] = {"cpu", "microarchitecture", "core_kind"};
static const char *const candidate_keys[] = {"name", "outcome", "detail", "error"};

/* A cell and the comma before it. A spreadsheet takes one that starts with an apostrophe as text.
 */
static void put_text(FILE *out, const char *text) {
    fputs(",\"", out);
    const char first = text[strspn(text, " \t\r\n")];
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    char *flat = text_format("%s", text);
    text_flatten(flat);
    for (const char *at = flat; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    free(flat);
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
        put_number(out, json_kind_of(value) == JSON_BOOL ? json_true(value) : json_number(value),
                   15);
}

static void put_fields(FILE *out, const json *map, const char *const *keys, int count) {
    for (int i = 0; i < count; i++)
        if (map)
            put_value(out, json_get(map, keys[i]));
        else
            put_text(out, keys[i]);
}

/* The names of the columns that depend on the results. */
typedef struct {
    json *key, *shape, *units, *axes, *counters;
} columns;

static void add_name(json *found, json *name) {
    if (json_index(found, json_text(name)) < 0)
        json_append(found, json_share(name));
}

/* Takes over the list. */
static void add_names(json *found, json *names) {
    for (int i = 0; i < json_length(names); i++)
        add_name(found, json_at(names, i));
    json_free(names);
}

static void find_columns(const json *result, const columns *found) {
    add_names(found->counters, json_share(json_get(json_get(result, "counters"), "names")));
    const json *record, *candidate;
    for (int i = 0; (record = json_at(json_get(result, "problems"), i)); i++) {
        add_names(found->key, json_keys(json_get(record, "key")));
        add_names(found->shape, json_keys(json_get(record, "shape")));
        add_name(found->units, json_get(record, "unit"));
        for (int j = 0; (candidate = json_at(json_get(record, "candidates"), j)); j++)
            add_names(found->axes, json_keys(json_get(candidate, "axes")));
    }
}

static void put_headings(FILE *out, const char *prefix, const json *names) {
    for (int i = 0; i < json_length(names); i++) {
        char *heading = text_format("%s%s", prefix, json_text(json_at(names, i)));
        put_text(out, heading);
        free(heading);
    }
}

static void put_named(FILE *out, const json *map, const json *names) {
    for (int i = 0; i < json_length(names); i++)
        put_value(out, json_get(map, json_text(json_at(names, i))));
}

static void put_head(FILE *out, const columns *names) {
    fputs("machine,file", out);
    put_fields(out, NULL, host_keys, COUNT_OF(host_keys));
    fputs(",compiler,max_isa,model,threads", out);
    put_headings(out, "", names->key);
    put_headings(out, "", names->shape);
    put_headings(out, "", names->units);
    fputs(",elements,bytes", out);
    put_fields(out, NULL, candidate_keys, COUNT_OF(candidate_keys));
    fputs(",winner,within_noise,over_winner,stage,ns,ns_low,ns_high,floor_ratio", out);
    put_headings(out, "axis_", names->axes);
    put_headings(out, "count_", names->counters);
    fputc('\n', out);
}

/* What is a size for one problem may be part of another's shape, so they share its column. */
static void put_problem(FILE *out, const entry *one, const columns *names) {
    const json *shape = json_get(one->record, "shape");
    put_named(out, json_get(one->record, "key"), names->key);
    put_named(out, shape, names->shape);
    for (int i = 0; i < json_length(names->units); i++) {
        const char *unit = json_text(json_at(names->units, i));
        put_value(out, json_text_is(one->record, "unit", unit) ? json_get(one->timed_case, "size")
                                                               : json_get(shape, unit));
    }
    put_fields(out, one->timed_case, (const char *[]){"elements", "bytes"}, 2);
}

static void put_row(FILE *out, const entry *one, const json *candidate, const columns *names) {
    const setup *on = one->on;
    fprintf(out, "%d", on->number);
    put_text(out, on->file);
    put_fields(out, on->host, host_keys, COUNT_OF(host_keys));
    put_value(out, json_get(on->compiler, "version"));
    put_value(out, json_get(json_get(on->result, "settings"), "max_isa"));
    put_value(out, json_get(json_get(on->result, "model"), "name"));
    fprintf(out, ",%d", on->threads);
    put_problem(out, one, names);
    put_fields(out, candidate, candidate_keys, COUNT_OF(candidate_keys));

    const json *timing = candidate_timing(candidate, one->case_index);
    const difference loss = entry_loss(one, candidate);
    fprintf(out, ",%d,%d", candidate == one->winner, loss.within_noise);
    put_number(out, loss.ratio, 4);
    put_value(out, json_get(timing, "stage"));
    for (int part = 0; part < 3; part++)
        put_value(out, json_at(json_get(timing, "ns"), part));
    put_value(out, json_get(timing, "floor_ratio"));
    put_named(out, json_get(candidate, "axes"), names->axes);
    for (int i = 0; i < json_length(names->counters); i++)
        put_number(out, timing_count(on, timing, json_text(json_at(names->counters, i))), 15);
    fputc('\n', out);
}

void csv_write(FILE *out, const comparison *among) {
    const columns found = {json_new_list(), json_new_list(), json_new_list(), json_new_list(),
                           json_new_list()};
    for (int i = 0; i < json_length(among->set->results); i++)
        find_columns(json_at(among->set->results, i), &found);
    columns names = found;
    names.shape = json_new_list();
    for (int i = 0; i < json_length(found.shape); i++)
        if (json_index(found.units, json_text(json_at(found.shape, i))) < 0)
            add_name(names.shape, json_at(found.shape, i));
    put_head(out, &names);
    for (const comparison_row *row = among->rows; row < among->rows + among->count; row++)
        for (const entry *one = row->entries; one < row->entries + row->count; one++) {
            const json *candidates = json_get(one->record, "candidates");
            for (int i = 0; i < json_length(candidates); i++)
                put_row(out, one, json_at(candidates, i), &names);
        }
    json_free(found.key), json_free(found.shape), json_free(found.units);
    json_free(found.axes), json_free(found.counters), json_free(names.shape);
}
