#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

char *text_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_checked(length < 0 ? NULL : text);
}

void text_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *more = NULL;
    more = memory_checked(vasprintf(&more, format, arguments) >= 0 ? more : NULL);
    va_end(arguments);
    char *longer = text_format("%s%s", *text, more);
    free(*text);
    *text = longer;
}

void text_flatten(char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = ' ';
        else if ((unsigned char)text[0] == 0xc2 && (unsigned char)text[1] >> 5 == 4)
            text[0] = text[1] = ' '; /* U+0080 to U+009F */
}

char *text_for_shell(const char *word) {
    char *quoted = memory_zeroed(4 * strlen(word) + 3, 1), *end = stpcpy(quoted, "'");
    bool plain = *word;
    for (const char *at = word; *at; at++) {
        plain &= isalnum((unsigned char)*at) || strchr("/._+-", *at);
        end = stpcpy(end, *at == '\'' ? "'\\''" : (char[]){*at, '\0'});
    }
    *end = '\'';
    if (plain)
        memcpy(quoted, word, strlen(word) + 1);
    return quoted;
}

int text_index(const char *word, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (names[i] && strcmp(word, names[i]) == 0)
            return i;
    return -1;
}

char *text_join(const char *const *names, int count) {
    char *joined = text_format("%s", "");
    for (int i = 0; i < count; i++)
        if (names[i])
            text_append(&joined, "%s%s", *joined ? ", " : "", names[i]);
    return joined;
}

int text_edits(const char *from, const char *to) {
    const int length = (int)strlen(to);
    AUTO_FREE int *row = memory_zeroed(length + 1, sizeof *row);
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + (*from != to[j - 1]);
            const int gapped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < gapped ? replaced : gapped;
        }
    }
    return row[length];
}

long long text_number(const char *text, long long otherwise) {
    char *end = NULL;
    const long long number = text ? strtoll(text, &end, 0) : 0;
    return end == text ? otherwise : number;
}

bool text_among(const char *word, const char *words) {
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(word, words, length) == 0 && !word[length])
            return true;
    }
    return false;
}

void text_copy_valid(char *to, size_t size, const char *text) {
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), usual = uselocale(utf8);
    const size_t limit = strnlen(text, size - 1);
    size_t length = 0;
    for (size_t step = 0; length < limit; length += step) {
        wchar_t code = 0;
        step = mbrtowc(&code, text + length, limit - length, &(mbstate_t){0});
        if (step > 4 || code > 0x10ffff)
            break;
    }
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    snprintf(to, length + 1, "%s", text);
    text_flatten(to);
}
