#include "host/core_pmu.h"

#include "base/text.h"
#include "host/kernel_files.h"

#include <dirent.h>
#include <stdlib.h>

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
        char *cpus_path = text_format("%s/%s/cpus", devices, entry->d_name);
        char *type_path = text_format("%s/%s/type", devices, entry->d_name);
        char *cpus = kernel_file_text(cpus_path); /* only a core's PMU has this file */
        if (*cpus)
            core_pmus++;
        if (list_holds(cpus, cpu_number)) {
            text_copy_valid(found.name, sizeof found.name, entry->d_name);
            found.type = (unsigned)kernel_file_number(type_path, 0);
        }
        free(cpus);
        free(type_path);
        free(cpus_path);
    }
    closedir(folder);
    return core_pmus > 1 ? found : none;
}
