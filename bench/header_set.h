/* The tuned headers that the cells are timed with. */
#pragma once

#include "cells.h"
#include "tune/finished_header.h"

#define MAX_HEADERS 32

typedef struct {
    char *path;
    const header_api *api;
    json *result;             /* the result.json beside it, or NULL */
    const bench_shape *shape; /* that it was tuned for here; NULL if the user gave it */
} tuned_header;

typedef struct {
    const build_context *builder;
    const compiler *cc;
    tuned_header each[MAX_HEADERS];
    int count;
} header_set;

void header_set_close(header_set *set);

/* Loads ready-made headers from a comma-separated list. */
bool header_set_load(header_set *set, const char *paths, failure *why);

typedef struct {
    const char *folder; /* gets a subfolder for each shape */
    const char *cache;  /* or NULL */
    double seconds;     /* of tuning, for each problem */
    const json *host;   /* this machine's record */
} tuning;

/* Loads the headers that the cells need, after tuning those that are missing or stale. */
bool header_set_tune(header_set *set, const cell_list *cells, tuning how, failure *why);

/* Lists the headers that were tuned for the cell's widths, in the order given, and counts them. */
int headers_for(const header_set *set, const cell *one, const tuned_header **found);

/* For an "untuned" cell: a header that was tuned for other widths, or NULL. */
const tuned_header *untuned_header_for(const header_set *set, const cell *one);
