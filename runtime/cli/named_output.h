/* A file that is written beside its place and renamed there, so that nobody sees half of it. */
#pragma once

#include "base/scratch.h"

typedef struct {
    char *path;  /* where it belongs */
    char *draft; /* where to write it */
    scratch folder;
} output;

/* Refuses a path that a result could be lost under. Close it even if this fails. */
bool output_open(output *file, const char *option, const char *path, failure *why);
bool output_publish(const output *file, failure *why);
void output_close(output *file);
