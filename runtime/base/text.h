/* Strings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A new string, which the caller frees. */
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Replaces such a string by a longer one. */
void text_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Turns control characters into spaces, so that the text is one line and safe on a terminal. */
void text_flatten(char *text);

/* A new string that a shell reads as this one word. */
char *text_for_shell(const char *word);

/* The index of `word` among `count` names, some of which may be NULL, or -1. */
int text_index(const char *word, const char *const *names, int count);

/* A new string: the names that are not NULL, with commas between. */
char *text_join(const char *const *names, int count);

/* How many characters must be inserted, removed or replaced to turn one word into the other. */
int text_edits(const char *from, const char *to);

/* The decimal or hexadecimal number that `text` starts with. It may be NULL. */
long long text_number(const char *text, long long otherwise);

/* Whether `word` is one of the space-separated `words`. */
bool text_among(const char *word, const char *words);

/* Copies as much valid UTF-8 from the start of `text` as fits, flattened. */
void text_copy_valid(char *to, size_t size, const char *text);
