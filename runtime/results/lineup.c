#include "results/lineup.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void extend(char **text, char *more) {
    char *longer = text_format("%s%s", *text, more);
    free(*text), free(more);
    *text = longer;
}

char *shape_label(const setup *on, const json *problem) {
    const int width = json_int_at(problem, "head_dim"), pairs = json_int_at(problem, "pairs"),
              distance = json_int_at(problem, "distance");
    const json *spec =
        json_at(json_get(json_get(on->result, "model"), "specs"), json_int_at(problem, "spec"));
    char *label = text_format("%d+%d heads of %d", json_int_at(problem, "q_heads"),
                              json_int_at(problem, "kv_heads"), width);
    if (pairs && 2 * distance != width)
        extend(&label, text_format(", rotary %d", 2 * distance));
    if (json_has(spec, "rotary_offset"))
        extend(&label, text_format(" from %g", json_number_at(spec, "rotary_offset")));
    if (pairs != distance)
        extend(&label, text_format(", %d pairs turn", pairs));
    if (json_true(json_get(problem, "shared_key")))
        extend(&label, text_format(", shared key"));
    if (json_has(spec, "mrope_section"))
        extend(&label, text_format(", M-RoPE"));
    if (on->threads > 1)
        extend(&label, text_format(", %d threads", on->threads));
    return label;
}

static void label_problem(char label[LABEL_BYTES], const setup *on, const json *problem) {
    char *shape = shape_label(on, problem);
    char *text = text_format(
        "%.16s %.16s %.16s, %s", json_text_at(problem, "op"), json_text_at(problem, "dtype"),
        json_int_at(problem, "pairs") ? json_text_at(problem, "layout") : "scores", shape);
    text_copy_valid(label, LABEL_BYTES, text);
    free(shape), free(text);
}

/* Where the lineup is, or else where it belongs. */
static int place_of(const comparison *among, const char *problem, int tokens, bool *found) {
    int i = 0;
    while (i < among->count && strcmp(among->lineups[i].problem, problem) != 0)
        i++;
    for (*found = false; i < among->count && strcmp(among->lineups[i].problem, problem) == 0; i++)
        if (among->lineups[i].tokens >= tokens) {
            *found = among->lineups[i].tokens == tokens;
            break;
        }
    return i;
}

static lineup *lineup_for(comparison *made, const char *problem, int tokens) {
    bool found;
    const int place = place_of(made, problem, tokens, &found);
    if (!found) {
        made->lineups = memory_checked(realloc(made->lineups, ++made->count * sizeof(lineup)));
        lineup *line = &made->lineups[place];
        memmove(line + 1, line, (made->count - 1 - place) * sizeof *line);
        *line = (lineup){.tokens = tokens,
                         .entries = memory_zeroed(made->set->setup_count, sizeof(entry)),
                         .winners = memory_zeroed(made->set->setup_count, sizeof(json *))};
        snprintf(line->problem, sizeof line->problem, "%s", problem);
    }
    return &made->lineups[place];
}

static double time_of(const entry *one, int part) {
    return estimate_at(one->contest, "header_ns", part);
}

static void enter(lineup *line, entry one) {
    if (line->count && line->entries[line->count - 1].on == one.on)
        return;
    const char *name = json_text_at(one.contest, "winner");
    one.winner = candidate_named(one.problem, name);
    while (one.winner_index < line->winner_count &&
           !json_text_is(line->winners[one.winner_index], "name", name))
        one.winner_index++;
    if (one.winner_index == line->winner_count)
        line->winners[line->winner_count++] = one.winner;
    line->entries[line->count] = one;
    if (time_of(&one, MEDIAN) < time_of(&line->entries[line->fastest], MEDIAN))
        line->fastest = line->count;
    line->count++;
}

void comparison_open(comparison *made, const result_set *set) {
    *made = (comparison){.set = set};
    for (const setup *on = set->setups; on < set->setups + set->setup_count; on++) {
        const json *problem;
        for (int cursor = 0; (problem = setup_next_problem(on, &cursor));) {
            char label[LABEL_BYTES];
            label_problem(label, on, problem);
            const json *contest;
            for (int i = 0; (contest = json_at(json_get(problem, "contests"), i)); i++)
                enter(
                    lineup_for(made, label, json_int_at(contest, "tokens")),
                    (entry){.on = on, .problem = problem, .contest = contest, .contest_index = i});
        }
    }
}

void comparison_close(comparison *made) {
    for (int i = 0; i < made->count; i++)
        free(made->lineups[i].entries), free(made->lineups[i].winners);
    free(made->lineups);
}

const lineup *comparison_find(const comparison *among, const setup *on, const json *problem,
                              int tokens) {
    char label[LABEL_BYTES];
    bool found;
    label_problem(label, on, problem);
    return &among->lineups[place_of(among, label, tokens, &found)];
}

bool comparison_shows(const comparison *among, const lineup *line) {
    return line->count > 1 || among->set->setup_count == 1;
}

/* One note for each setup's run of a problem's sizes. */
static void note_left_out(const comparison *among, json *notes) {
    const lineup *end = among->lineups + among->count;
    for (const lineup *line = among->lineups; line < end; line++) {
        if (comparison_shows(among, line))
            continue;
        char *sizes = text_format("%d", line->tokens);
        for (; line + 1 < end && line[1].count == 1 && line[1].entries->on == line->entries->on &&
               strcmp(line[1].problem, line->problem) == 0;
             line++)
            extend(&sizes, text_format(", %d", line[1].tokens));
        json_append_format(notes, "left out: %s, tokens %s: timed only on %s", line->problem, sizes,
                           line->entries->on->label);
        free(sizes);
    }
}

json *comparison_notes(const comparison *among) {
    json *notes = json_new_list();
    note_left_out(among, notes);
    const json *results = among->set->results;
    const char *templates = json_text_at(json_at(results, 0), "templates");
    int others = 0;
    for (int i = 1; i < json_length(results); i++)
        others += !json_text_is(json_at(results, i), "templates", templates);
    if (others)
        json_append_format(notes,
                           "%d of %d results come from other kernel templates than the first, so "
                           "kernels of one name may differ",
                           others, json_length(results));
    return notes;
}

double comparison_overall(const comparison *among, const setup *on) {
    double sum = 0;
    int count = 0;
    for (const lineup *line = among->lineups; line < among->lineups + among->count; line++)
        if (line->count == among->set->setup_count) {
            sum += log(entry_against_fastest(line, &line->entries[on->number - 1]).ratio);
            count++;
        }
    return count ? exp(sum / count) : NAN;
}

difference entry_against_fastest(const lineup *line, const entry *one) {
    const entry *best = &line->entries[line->fastest];
    difference found = {.ratio = time_of(one, MEDIAN) / time_of(best, MEDIAN)};
    const double noise =
        json_number_at(one->contest, "noise") + json_number_at(best->contest, "noise");
    found.within_noise = one != best && time_of(one, LOW) <= (1 + noise) * time_of(best, HIGH);
    snprintf(found.text, sizeof found.text, "%s%.2f", found.within_noise ? "~" : "", found.ratio);
    return found;
}

static difference no_figure(const char *reason) {
    difference found = {.ratio = NAN};
    snprintf(found.text, sizeof found.text, "%s", reason);
    return found;
}

difference entry_loss(const entry *one, const json *candidate) {
    const char *name = json_text_at(candidate, "name");
    if (json_text_is(one->winner, "name", name))
        return (difference){1, false, "="};
    if (setup_target_rank(one->on, candidate_target(candidate)) < 0)
        return no_figure("no ISA");
    const json *here = candidate_named(one->problem, name);
    const json *timing = candidate_timing(here, one->contest_index);
    if (!timing)
        return no_figure(candidate_rejected(here) ? "rejected" : "untimed");
    difference found = {.ratio = estimate_at(timing, "over_winner", MEDIAN)};
    found.within_noise =
        json_index(json_get(one->contest, "ties"), name) >= 0 ||
        estimate_at(timing, "over_winner", LOW) <= 1 + json_number_at(one->contest, "noise");
    const double percent = 100 * (found.ratio - 1);
    snprintf(found.text, sizeof found.text, "%s%+.*f%%", found.within_noise ? "~" : "",
             fabs(percent) < 9.95, percent);
    return found;
}

double entry_cycles(const entry *one) {
    return timing_count(one->on, candidate_timing(one->winner, one->contest_index), "cycles") /
           json_number_at(one->contest, "elements");
}
