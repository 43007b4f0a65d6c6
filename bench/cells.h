/* What the benchmark times. Each operation lists its cells in its descriptor. */
#pragma once

#include "ops/problems.h"

/* The fields of a cell's name. */
enum {
    CELL_JOB,
    CELL_SHAPE,
    CELL_FIRST_OPTION,
    CELL_SECOND_OPTION,
    CELL_SIZE,
    CELL_MEMORY,
    CELL_FIELDS
};

typedef struct {
    const operation *op;
    const bench_shape *shape;
    char name[CELL_FIELDS * 24];
    char fields[CELL_FIELDS][24];
    int size;
    model *model;
    problem_list problems; /* the first is the cell's */
} cell;

typedef struct {
    cell *each;
    int count;
} cell_list;

/* The cells that --full, --filter and --tokens select. Selecting none is an error. */
bool cells_select(cell_list *cells, const options *parsed, failure *why);
void cells_free(cell_list *cells);
void cell_free(cell *one);

bool cell_is(const cell *one, const char *job);

/* Its operation's word for --ops. */
const char *cell_word(const cell *one);

/* Cuts `text` at its spaces, appends the words to `words`, and returns the new count. */
int add_words(char *text, char **words, int count);
