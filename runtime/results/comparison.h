/* Matches tuning cases across setups, and says what each loses by running another's winner. */
#pragma once

#include "results/result_set.h"

#include <stdio.h>

/* One setup's part in a row. */
typedef struct {
    const setup *on;
    const json *record, *timed_case, *winner;
    int case_index;
    int winner_index; /* among the row's winners */
} entry;

entry entry_of(const setup *on, const json *record, int case_index);

/* The setups that timed the same work: the same problem, shape, threads and size. */
typedef struct {
    char label[LABEL_BYTES]; /* says all of that but the size */
    int size;
    char unit[16]; /* what the size counts */
    entry *entries;
    int count;
    const json **winners; /* the distinct candidates that won */
    int winner_count;
    int fastest; /* an entry */
} comparison_row;

typedef struct {
    const result_set *set;
    comparison_row *rows; /* a problem's stand together, by ascending size */
    int count;
} comparison;

comparison comparison_open(const result_set *set);
void comparison_close(comparison *made);

const comparison_row *comparison_find(const comparison *among, const setup *on, const json *record,
                                      int size);

/* False for what only one of several setups timed. */
bool comparison_shows(const comparison *among, const comparison_row *row);

/* A new list of sentences on what was left out, and on what makes the figures less alike. */
json *comparison_notes(const comparison *among);

/* The geometric mean of a setup's time over the best, in the rows that hold every setup; NAN if
 * there is none. */
double comparison_overall(const comparison *among, const setup *on);

/* A new string such as "32+8 heads of 128". */
char *shape_label(const json *result, const json *record);

typedef struct {
    double ratio;      /* NAN if there is no figure */
    bool within_noise; /* the runs could not tell the two apart */
    char text[16];     /* as a table shows it */
} difference;

/* The entry's time over the row's best. */
difference entry_against_fastest(const comparison_row *row, const entry *one);

/* The time of the same candidate on the entry's setup, over that of the entry's winner. */
difference entry_loss(const entry *one, const json *candidate);

double entry_cycles(const entry *one); /* an element, of the winner; NAN unless counted */

/* A row for every candidate in every tuning case, with a column for each axis and counter found. */
void csv_write(FILE *out, const comparison *among);

/* What gen/report.py turns into the page: the results, and every figure that compares them. */
json *report_request(const comparison *among);
