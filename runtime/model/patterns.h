/* Lists of words with spaces between, as the tables of families and keys hold them. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[160];
    const char *rest; /* for FOR_EACH_WORD */
} word;

/* Takes the first word off *words. Returns false when none is left. */
bool words_next(const char **words, word *next);
#define FOR_EACH_WORD(each, words)                                                                 \
    for (word each = {.rest = (words)}; words_next(&(each).rest, &(each));)

/* A pattern matches in any letter case, and * in it stands for any text. */
bool pattern_matches(const char *pattern, const char *text);
bool patterns_match(const char *patterns, const char *text); /* any of these words */
