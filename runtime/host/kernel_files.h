/* What Linux says in /proc and /sys. */
#pragma once

#include <stddef.h>

/* A new string: the file's text, or "" if it cannot be read. */
char *kernel_file_text(const char *path);

/* The decimal or hexadecimal number that the file starts with, if there is one. */
long long kernel_file_number(const char *path, long long otherwise);

/* The tightest memory limit on the cgroups in `membership` (the text of /proc/self/cgroup) and on
 * their ancestors, as mounted under `mount`. SIZE_MAX if there is none. */
size_t cgroup_memory_limit(const char *membership, const char *mount);

/* On a hybrid CPU, each kind of core has a performance monitoring unit (PMU) of its own, and an
 * event that is opened on one counts nothing on the others. */
typedef struct {
    char name[64]; /* such as "cpu_atom"; "" unless the machine has several core PMUs */
    unsigned type; /* Linux's number for it */
    int cpu_number;
} core_pmu;

/* The PMU of a logical CPU, among those in `devices` (/sys/bus/event_source/devices). */
core_pmu core_pmu_find(const char *devices, int cpu_number);
