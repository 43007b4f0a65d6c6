/* A run's header and result: written in a private folder, and renamed into place at the end. */
#pragma once

#include "base/files.h"
#include "base/json.h"

typedef struct {
    const char *folder;
    scratch staging;
    char *header, *result; /* where to write them */
} output_files;

/* Close it even if this fails. */
bool output_files_open(output_files *files, const char *folder, failure *why);
void output_files_close(output_files *files);

/* An earlier run's files move to a subfolder first, unless `result` measures all that they did. */
bool output_files_publish(const output_files *files, const json *result, failure *why);
