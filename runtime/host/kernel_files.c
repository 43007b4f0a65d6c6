#include "host/kernel_files.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>

char *kernel_file_text(const char *path) {
    char *text = file_read(path, 16 << 20, NULL, &(failure){0});
    return text ? text : text_format("%s", "");
}

long long kernel_file_number(const char *path, long long otherwise) {
    /* /proc/sys refuses a very large read. */
    AUTO_FREE char *text = file_read(path, 4096, NULL, &(failure){0});
    return text_number(text, otherwise);
}

/* Whether a list such as "0-3,8" holds the number. */
static bool list_holds(const char *list, int number) {
    for (;;) {
        char *end = NULL;
        const long first = strtol(list, &end, 10);
        if (end == list)
            return false;
        const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (first <= number && number <= last)
            return true;
        list = *end == ',' ? end + 1 : end;
    }
}

core_pmu core_pmu_find(const char *devices, int cpu_number) {
    const core_pmu none = {.cpu_number = cpu_number};
    DIR *folder = opendir(devices);
    if (!folder)
        return none;
    core_pmu found = none;
    int core_pmus = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        AUTO_FREE char *cpus_path = text_format("%s/%s/cpus", devices, entry->d_name);
        AUTO_FREE char *type_path = text_format("%s/%s/type", devices, entry->d_name);
        AUTO_FREE char *cpus = kernel_file_text(cpus_path); /* only a core's PMU has this file */
        if (*cpus)
            core_pmus++;
        if (list_holds(cpus, cpu_number)) {
            text_copy_valid(found.name, sizeof found.name, entry->d_name);
            found.type = (unsigned)kernel_file_number(type_path, 0);
        }
    }
    closedir(folder);
    return core_pmus > 1 ? found : none;
}
