#include "base/memory.h"
#include "base/text.h"
#include "host/host.h"
#include "host/kernel_files.h"

#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Lowers *limit to the number in `file` of the group and of each group above it. */
static void tighten(size_t *limit, const char *mount, const char *hierarchy, char *group,
                    const char *file) {
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        AUTO_FREE char *path = text_format("%s%s%s/%s", mount, hierarchy, group, file);
        const long long bytes = kernel_file_number(path, 0); /* no limit is spelled "max" */
        if (bytes > 0 && (unsigned long long)bytes < *limit)
            *limit = (size_t)bytes;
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
        AUTO_FREE char *group = text_format("%.*s", (int)strcspn(line, "\n"), line);
        tighten(&limit, mount, versions[i].hierarchy, group, versions[i].file);
    }
    return limit;
}

size_t host_memory_bytes(void) {
    AUTO_FREE char *membership = kernel_file_text("/proc/self/cgroup");
    size_t bytes = cgroup_memory_limit(membership, "/sys/fs/cgroup");

    const size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    if (ram < bytes)
        bytes = ram;
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (int i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0 && limit.rlim_cur < bytes)
            bytes = (size_t)limit.rlim_cur;
    }
    return bytes;
}
