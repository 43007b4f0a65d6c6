/* The models and tuned headers behind the shapes. */
#pragma once

#include "candidates/header.h"
#include "cells.h"
#include "model/model.h"

#define MAX_HEADERS 16

typedef struct {
    char *path;
    const header_api *api;
    json *result; /* the result.json beside it, or NULL */
} tuned_header;

typedef struct {
    const workshop *shop;
    const compiler *cc;
    model *models[SHAPE_COUNT];
    tuned_header headers[MAX_HEADERS];
    int count;
} header_shelf;

/* Reads the shapes' models. */
bool shelf_open(header_shelf *shelf, const workshop *shop, const compiler *cc, failure *why);
void shelf_close(header_shelf *shelf);

/* Loads ready-made headers from a comma-separated list. */
bool shelf_take(header_shelf *shelf, const char *paths, failure *why);

typedef struct {
    const char *folder; /* gets a subfolder for each shape */
    const char *cache;  /* or NULL */
    double seconds;     /* of tuning, for each operation, type and layout */
    const json *host;   /* this machine's record */
} tuning;

/* Loads the headers that the cells need, after tuning those that are missing or stale. */
bool shelf_tune(header_shelf *shelf, const cell *cells, int count, tuning how, failure *why);

/* Lists the headers that were tuned for the shape's widths, in the order given, and counts them. */
int shelf_fitting(const header_shelf *shelf, int shape_index, const tuned_header **found);
