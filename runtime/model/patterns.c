#include "model/patterns.h"

#include <fnmatch.h>
#include <string.h>

bool words_next(const char **words, word *next) {
    const char *start = *words + strspn(*words, " ");
    const size_t length = strcspn(start, " ");
    const size_t kept = length < sizeof next->text ? length : sizeof next->text - 1;
    memcpy(next->text, start, kept);
    next->text[kept] = '\0';
    *words = start + length;
    return length > 0;
}

bool pattern_matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

bool patterns_match(const char *patterns, const char *text) {
    FOR_EACH_WORD (pattern, patterns)
        if (pattern_matches(pattern.text, text))
            return true;
    return false;
}
