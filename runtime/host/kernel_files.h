/* What Linux says in /proc and /sys. */
#pragma once

#include <stddef.h>

/* A new string: the file's text, or "" if it cannot be read. */
char *kernel_file_text(const char *path);

/* The tightest memory limit on the cgroups in `membership` (the text of /proc/self/cgroup) and on
 * their ancestors, as mounted under `mount`. SIZE_MAX if there is none. */
size_t cgroup_memory_limit(const char *membership, const char *mount);
