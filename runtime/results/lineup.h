/* Lines up like contests across setups, and says what each loses by running another's winner. */
#pragma once

#include "results/reader.h"

/* One setup's part in a lineup. */
typedef struct {
    const setup *on;
    const json *problem, *contest, *winner;
    int contest_index;
    int winner_index; /* among the lineup's winners */
} entry;

/* The setups that timed the same work: the same problem, shape, threads and tokens. */
typedef struct {
    char problem[LABEL_BYTES]; /* says all of that but the tokens */
    int tokens;
    entry *entries;
    int count;
    const json **winners; /* the distinct candidates that won */
    int winner_count;
    int fastest; /* an entry */
} lineup;

typedef struct {
    const result_set *set;
    lineup *lineups; /* a problem's stand together, by ascending tokens */
    int count;
} comparison;

void comparison_open(comparison *made, const result_set *set);
void comparison_close(comparison *made);

const lineup *comparison_find(const comparison *among, const setup *on, const json *problem,
                              int tokens);

/* False for what only one of several setups timed. */
bool comparison_shows(const comparison *among, const lineup *line);

/* A new list of sentences on what was left out, and on what makes the figures less alike. */
json *comparison_notes(const comparison *among);

/* The geometric mean of a setup's time over the best, in the lineups that hold every setup; NAN if
 * there is none. */
double comparison_overall(const comparison *among, const setup *on);

/* A new string such as "32+8 heads of 128". */
char *shape_label(const setup *on, const json *problem);

typedef struct {
    double ratio;      /* NAN if there is no figure */
    bool within_noise; /* the runs could not tell the two apart */
    char text[16];     /* as a table shows it */
} difference;

/* The entry's time over the lineup's best. */
difference entry_against_fastest(const lineup *line, const entry *one);

/* The time of the same candidate on the entry's setup, over that of the entry's winner. */
difference entry_loss(const entry *one, const json *candidate);

double entry_cycles(const entry *one); /* an element, of the winner; NAN unless counted */
