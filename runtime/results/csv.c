#include "results/csv.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const host_keys[] = {"cpu", "microarchitecture", "core_kind"};
static const char *const problem_keys[] = {"op",       "dtype", "layout",   "q_heads",   "kv_heads",
                                           "head_dim", "pairs", "distance", "shared_key"};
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

static void add_names(json *found, const json *names) {
    for (int i = 0; i < json_length(names); i++)
        if (json_index(found, json_text(json_at(names, i))) < 0)
            json_append(found, json_share(json_at(names, i)));
}

static void find_columns(const json *result, json *axes, json *counters) {
    add_names(counters, json_get(json_get(result, "counters"), "names"));
    const json *problem, *candidate;
    for (int i = 0; (problem = json_at(json_get(result, "problems"), i)); i++)
        for (int j = 0; (candidate = json_at(json_get(problem, "candidates"), j)); j++) {
            json *keys = json_keys(json_get(candidate, "axes"));
            add_names(axes, keys);
            json_free(keys);
        }
}

static void put_headings(FILE *out, const char *prefix, const json *names) {
    for (int i = 0; i < json_length(names); i++) {
        char *heading = text_format("%s%s", prefix, json_text(json_at(names, i)));
        put_text(out, heading);
        free(heading);
    }
}

static void put_head(FILE *out, const json *axes, const json *counters) {
    fputs("machine,file", out);
    put_fields(out, NULL, host_keys, COUNT_OF(host_keys));
    fputs(",compiler,max_isa,model,threads", out);
    put_fields(out, NULL, problem_keys, COUNT_OF(problem_keys));
    fputs(",tokens,elements,bytes", out);
    put_fields(out, NULL, candidate_keys, COUNT_OF(candidate_keys));
    fputs(",winner,within_noise,over_winner,stage,ns,ns_low,ns_high,floor_ratio", out);
    put_headings(out, "axis_", axes);
    put_headings(out, "count_", counters);
    fputc('\n', out);
}

static void put_row(FILE *out, const entry *one, const json *candidate, const json *axes,
                    const json *counters) {
    const setup *on = one->on;
    fprintf(out, "%d", on->number);
    put_text(out, on->file);
    put_fields(out, on->host, host_keys, COUNT_OF(host_keys));
    put_value(out, json_get(on->compiler, "version"));
    put_value(out, json_get(json_get(on->result, "settings"), "max_isa"));
    put_value(out, json_get(json_get(on->result, "model"), "name"));
    fprintf(out, ",%d", on->threads);
    put_fields(out, one->problem, problem_keys, COUNT_OF(problem_keys));
    put_fields(out, one->contest, (const char *[]){"tokens", "elements", "bytes"}, 3);
    put_fields(out, candidate, candidate_keys, COUNT_OF(candidate_keys));

    const json *timing = candidate_timing(candidate, one->contest_index);
    const difference loss = entry_loss(one, candidate);
    fprintf(out, ",%d,%d", candidate == one->winner, loss.within_noise);
    put_number(out, loss.ratio, 4);
    put_value(out, json_get(timing, "stage"));
    for (int part = MEDIAN; part <= HIGH; part++)
        put_number(out, estimate_at(timing, "ns", part), 15);
    put_value(out, json_get(timing, "floor_ratio"));
    for (int i = 0; i < json_length(axes); i++)
        put_value(out, json_get(json_get(candidate, "axes"), json_text(json_at(axes, i))));
    for (int i = 0; i < json_length(counters); i++)
        put_number(out, timing_count(on, timing, json_text(json_at(counters, i))), 15);
    fputc('\n', out);
}

void csv_write(FILE *out, const comparison *among) {
    json *axes = json_new_list(), *counters = json_new_list();
    for (int i = 0; i < json_length(among->set->results); i++)
        find_columns(json_at(among->set->results, i), axes, counters);
    put_head(out, axes, counters);
    for (const lineup *line = among->lineups; line < among->lineups + among->count; line++)
        for (const entry *one = line->entries; one < line->entries + line->count; one++) {
            const json *candidates = json_get(one->problem, "candidates");
            for (int i = 0; i < json_length(candidates); i++)
                put_row(out, one, json_at(candidates, i), axes, counters);
        }
    json_free(axes);
    json_free(counters);
}
