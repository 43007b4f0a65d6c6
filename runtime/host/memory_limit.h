/* The limits behind host_memory_bytes. */
#pragma once

#include <stddef.h>

/* The tightest memory limit on the cgroups in `membership` (the text of /proc/self/cgroup) and on
 * their ancestors, as mounted under `mount`. SIZE_MAX if there is none. */
size_t cgroup_memory_limit(const char *membership, const char *mount);
