/* Whole files and folders. */
#pragma once

#include "base/failure.h"

#include <stdio.h>

/* The file's bytes and a closing NUL, which the caller frees. `length` may be NULL. */
char *file_read(const char *path, size_t max_bytes, size_t *length, failure *why);

/* Creates or overwrites. To replace a file safely, write to a scratch folder and rename. */
bool file_write(const char *path, const char *text, failure *why);

/* Closes what fopen gave, which may be NULL, and fails unless all of it was written. */
bool file_finish(FILE *file, const char *path, failure *why);

/* Flushes `from` to disk and renames it to `to`, on the same file system. */
bool file_publish(const char *from, const char *to, failure *why);

/* Creates a folder and its parents, unless they exist. */
bool folder_make(const char *path, failure *why);

/* Removes a folder and what it holds, as far as it can. */
void folder_remove(const char *path);

/* A private folder for unfinished files, beside where they will be renamed to. */
typedef struct {
    char *path; /* absolute; NULL until opened */
    int lock;
} scratch;

/* Creates `parent` if need be, and removes what killed runs left in it. */
bool scratch_open(scratch *folder, const char *parent, failure *why);
void scratch_close(scratch *folder);
