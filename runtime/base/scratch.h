/* A private folder for unfinished files, beside where they will be renamed to. */
#pragma once

#include "base/failure.h"

typedef struct {
    char *path; /* absolute; NULL until opened */
    int lock;
} scratch;

/* Creates `parent` if need be, and removes what killed runs left in it. */
bool scratch_open(scratch *folder, const char *parent, failure *why);
void scratch_close(scratch *folder);
