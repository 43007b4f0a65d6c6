#include "host/kernel_files.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

char *kernel_file_text(const char *path) {
    failure ignored;
    char *text = file_read(path, 16 << 20, NULL, &ignored);
    return text ? text : text_format("%s", "");
}

/* Lowers *limit to the number in `file` of the group and of each group above it. */
static void tighten(size_t *limit, const char *mount, const char *hierarchy, char *group,
                    const char *file) {
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = text_format("%s%s%s/%s", mount, hierarchy, group, file);
        char *text = kernel_file_text(path);
        const unsigned long long bytes = strtoull(text, NULL, 10); /* 0 for "max" */
        if (bytes && bytes < *limit)
            *limit = (size_t)bytes;
        free(text);
        free(path);
    }
}

size_t cgroup_memory_limit(const char *membership, const char *mount) {
    static const struct {
        const char *marker, *hierarchy, *file;
    } versions[] = {
        {"0::", "", "memory.max"},
        {":memory:", "/memory", "memory.limit_in_bytes"},
    };
    size_t limit = SIZE_MAX;
    for (int i = 0; i < COUNT_OF(versions); i++) {
        const char *line = strstr(membership, versions[i].marker);
        if (!line)
            continue;
        line += strlen(versions[i].marker);
        char *group = text_format("%.*s", (int)strcspn(line, "\n"), line);
        tighten(&limit, mount, versions[i].hierarchy, group, versions[i].file);
        free(group);
    }
    return limit;
}
