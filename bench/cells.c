#include "cells.h"

#include "base/text.h"

#include <regex.h>
#include <string.h>

enum { MAX_CELL_TOKENS = 1 << 16 };

typedef struct {
    regex_t filter;
    const char *sizes; /* in place of each cell's own, unless NULL */
    cell_list *cells;
} selection;

bool cell_is(const cell *one, const char *job) { return strcmp(one->fields[CELL_JOB], job) == 0; }

const char *cell_word(const cell *one) {
    const bench_plan *plan = one->op->bench;
    return plan->word_of ? plan->word_of(one->fields[CELL_JOB], one->fields[CELL_SECOND_OPTION],
                                         one->fields[CELL_MEMORY])
                         : one->fields[CELL_JOB];
}

int add_words(char *text, char **words, int count) {
    while (text)
        words[count++] = strsep(&text, " ");
    return count;
}

static void offer(const selection *chosen, cell one) {
    cell_list *cells = chosen->cells;
    for (int i = 0; i < CELL_FIELDS; i++)
        snprintf(strchr(one.name, 0), sizeof *one.fields + 1, "%s%s", i ? "/" : "", one.fields[i]);
    if (regexec(&chosen->filter, one.name, 0, NULL, 0) != 0)
        return;
    for (int i = 0; i < cells->count; i++)
        if (strcmp(cells->each[i].name, one.name) == 0)
            return;
    one.size = (int)strtol(one.fields[CELL_SIZE], NULL, 10);
    one.shape = one.op->bench->shapes;
    while (strcmp(one.shape->name, one.fields[CELL_SHAPE]) != 0)
        one.shape++;
    cells->each = memory_checked(reallocarray(cells->each, cells->count + 1, sizeof one));
    cells->each[cells->count++] = one;
}

/* Offers every combination of the alternatives in `pattern`, which starts at that field. */
static void expand(const selection *chosen, cell one, const char *pattern, int field) {
    if (field == CELL_FIELDS) {
        offer(chosen, one);
        return;
    }
    const char *word = field == CELL_SIZE && chosen->sizes ? chosen->sizes : pattern;
    const char *rest = pattern + strcspn(pattern, "/");
    do {
        const int length = (int)strcspn(word, ",/");
        snprintf(one.fields[field], sizeof *one.fields, "%.*s", length, word);
        expand(chosen, one, *rest ? rest + 1 : rest, field + 1);
        word += length;
    } while (*word++ == ',');
}

static int by_name(const void *a, const void *b) {
    return strverscmp(((const cell *)a)->name, ((const cell *)b)->name);
}

/* By the same route as `ropetune tune` takes. */
static bool find_problem(cell *one, failure *why) {
    const bench_plan *plan = one->op->bench;
    AUTO_FREE char *text = text_format("%s --ops=%s", one->shape->model, cell_word(one));
    char *words[CHILD_MAX_WORDS];
    for (int i = 0; i < COUNT_OF(plan->options) && plan->options[i]; i++)
        text_append(&text, " --%s=%s", plan->options[i], one->fields[CELL_FIRST_OPTION + i]);
    AUTO_CLOSE(options_free) options flags = {0};
    if (options_parse(&flags, add_words(text, words, 0), words,
                      (const option_info *const[]){problem_options, model_options, NULL}, why))
        one->model = model_load(flags.operand_count ? flags.operands[0] : NULL, &flags, why);
    if (one->model && one->shape->q_heads) {
        one->model->ropes[0].spec.q_heads = one->shape->q_heads;
        one->model->ropes[0].spec.kv_heads = one->shape->kv_heads;
    }
    return one->model && problems_list(&one->problems, one->model, &flags, false, why);
}

bool cells_select(cell_list *cells, const options *parsed, failure *why) {
    const char *filter = option_text(parsed, "filter");
    selection chosen = {.sizes = option_text(parsed, "tokens"), .cells = cells};
    if (!option_ints(parsed, "tokens", 1, MAX_CELL_TOKENS, (int[MAX_SIZES]){0}, MAX_SIZES,
                     &(int){0}, why))
        return false;
    if (regcomp(&chosen.filter, filter ? filter : "^", REG_EXTENDED | REG_NOSUB) != 0)
        return fail(why, FAILED_INPUT, "--filter %s: not an extended regular expression", filter);
    for (int op = 0; op < OPERATION_COUNT; op++) {
        const bench_plan *plan = operations[op]->bench;
        const bool full = filter || option_text(parsed, "full");
        for (int i = 0; plan && plan->quick_cells[i]; i++)
            expand(&chosen, (cell){.op = operations[op]}, plan->quick_cells[i], 0);
        for (int i = 0; plan && full && plan->more_cells[i]; i++)
            expand(&chosen, (cell){.op = operations[op]}, plan->more_cells[i], 0);
    }
    regfree(&chosen.filter);
    if (!cells->count)
        return fail(why, FAILED_INPUT, "--filter %s matches no cell; --full --list names them",
                    filter);
    qsort(cells->each, cells->count, sizeof *cells->each, by_name);
    bool found = true;
    for (int i = 0; found && i < cells->count; i++)
        found = find_problem(&cells->each[i], why);
    return found;
}

void cell_free(cell *one) {
    problems_free(&one->problems);
    model_free(one->model);
}

void cells_free(cell_list *cells) {
    for (int i = 0; i < cells->count; i++)
        cell_free(&cells->each[i]);
    free(cells->each);
}
