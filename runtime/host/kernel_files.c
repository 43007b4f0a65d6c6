#include "host/kernel_files.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>

char *kernel_file_text(const char *path) {
    failure ignored;
    char *text = file_read(path, 16 << 20, NULL, &ignored);
    return text ? text : text_format("%s", "");
}

long long kernel_file_number(const char *path, long long otherwise) {
    failure ignored;
    char *text = file_read(path, 4096, NULL, &ignored); /* /proc/sys refuses a very large read */
    if (!text)
        return otherwise;
    char *end = NULL;
    const long long number = strtoll(text, &end, 0);
    const bool found = end != text;
    free(text);
    return found ? number : otherwise;
}
