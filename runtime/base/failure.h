/* How a function says why it failed: it fills in a failure and returns false (or NULL). */
#pragma once

#include <stdbool.h>

/* The values are the program's exit statuses. */
typedef enum { FAILED_RUN = 1, FAILED_INPUT = 2 } failure_kind;

typedef struct {
    failure_kind kind;
    char text[1024]; /* one line: the file, the field, the value and the way out */
} failure;

/* Always returns false. Control characters in the text become spaces. */
bool fail(failure *why, failure_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
