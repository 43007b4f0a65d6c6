#include "results/report.h"

#include <stdlib.h>

enum { DIGITS = 4 };

static json *new_difference(difference found) {
    json *record = json_new_map();
    json_set(record, "ratio", json_new_rounded(found.ratio, DIGITS));
    json_set(record, "within_noise", json_new_bool(found.within_noise));
    json_set(record, "text", json_new_text(found.text));
    return record;
}

static json *new_machine(const comparison *among, const setup *on) {
    static const char *const shared[] = {"date", "settings", "counters", "accuracy"};
    json *record = json_new_map();
    json_set(record, "label", json_new_text(on->label));
    json_set(record, "file", json_new_text(on->file));
    json_set(record, "host", json_share((json *)on->host));
    json_set(record, "compiler", json_share(json_get(on->compiler, "version")));
    json_set(record, "model", json_share(json_get(json_get(on->result, "model"), "name")));
    json_set(record, "overall", json_new_rounded(comparison_overall(among, on), DIGITS));
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        json_set(record, shared[i], json_share(json_get(on->result, shared[i])));
    return record;
}

/* [name, outcome, detail], or once timed [name, stage, ns, over the winner, tie, counters]. */
static json *new_candidate(const entry *one, const json *candidate) {
    const json *timing = candidate_timing(candidate, one->contest_index);
    json *row = json_new_list();
    json_append(row, json_share(json_get(candidate, "name")));
    if (!timing) {
        json_append(row, json_share(json_get(candidate, "outcome")));
        json_append(row, json_share(json_get(candidate, "detail")));
        return row;
    }
    json_append(row, json_share(json_get(timing, "stage")));
    json_append(row, json_share(json_get(timing, "ns")));
    json_append(row, json_share(json_get(timing, "over_winner")));
    json_append(row, json_new_int(entry_loss(one, candidate).within_noise));
    json_append(row, json_share(json_get(timing, "counters")));
    return row;
}

/* `axes` collects each name's axes, which the page holds once. */
static json *new_entry(const lineup *line, const entry *one, json *axes) {
    json *record = json_new_map();
    json_set(record, "machine", json_new_int(one->on->number - 1));
    json_set(record, "contest", json_share((json *)one->contest));
    json_set(record, "against_fastest", new_difference(entry_against_fastest(line, one)));
    json_set(record, "cycles", json_new_rounded(entry_cycles(one), DIGITS));
    json_set(record, "winner", json_new_int(one->winner_index));
    json *losses = json_set(record, "losses", json_new_list());
    for (int i = 0; i < line->winner_count; i++)
        json_append(losses, new_difference(entry_loss(one, line->winners[i])));
    json *timed = json_set(record, "timed", json_new_list());
    json *rejected = json_set(record, "rejected", json_new_list());
    const json *candidate;
    for (int i = 0; (candidate = json_at(json_get(one->problem, "candidates"), i)); i++) {
        if (candidate_rejected(candidate))
            json_append(rejected, new_candidate(one, candidate));
        if (!candidate_timing(candidate, one->contest_index))
            continue;
        json_append(timed, new_candidate(one, candidate));
        json_set(axes, json_text_at(candidate, "name"), json_share(json_get(candidate, "axes")));
    }
    json_set(record, "entered", json_new_int(json_length(json_get(one->problem, "candidates"))));
    return record;
}

static json *new_lineup(const lineup *line, json *axes) {
    const entry *first = line->entries;
    json *record = json_new_map();
    json_set(record, "problem", json_new_text(line->problem));
    json_set(record, "tokens", json_new_int(line->tokens));
    char *shape = shape_label(first->on, first->problem);
    json_set(record, "shape", json_new_text(shape));
    free(shape);
    json_set(record, "op", json_share(json_get(first->problem, "op")));
    json_set(record, "dtype", json_share(json_get(first->problem, "dtype")));
    json_set(record, "layout", json_share(json_get(first->problem, "layout")));
    json *winners = json_set(record, "winners", json_new_list());
    for (int i = 0; i < line->winner_count; i++)
        json_append(winners, json_share(json_get(line->winners[i], "name")));
    json *entries = json_set(record, "entries", json_new_list());
    for (int i = 0; i < line->count; i++)
        json_append(entries, new_entry(line, &line->entries[i], axes));
    return record;
}

json *report_request(const comparison *among) {
    json *request = json_new_map();
    json_set(request, "ropetune", json_new_text(ROPETUNE_VERSION));
    json_set(request, "notes", comparison_notes(among));
    json *machines = json_set(request, "machines", json_new_list());
    for (int i = 0; i < among->set->setup_count; i++)
        json_append(machines, new_machine(among, &among->set->setups[i]));
    json *axes = json_set(request, "axes", json_new_map());
    json *lineups = json_set(request, "lineups", json_new_list());
    for (int i = 0; i < among->count; i++)
        json_append(lineups, new_lineup(&among->lineups[i], axes));
    return request;
}
