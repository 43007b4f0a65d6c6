/* The part of the machine that this process may use. */
#pragma once

#include "base/json.h"

#include <stddef.h>

typedef struct host host;

/* Reads the topology and the calling thread's affinity mask, so call it before pinning. */
host *host_open(failure *why);
void host_close(host *machine);
#define AUTO_HOST AUTO_CLOSE(host_close_at)
static inline void host_close_at(host **machine) { host_close(*machine); }

/* The kinds of core that the mask allows: at least 1. Cores of one design are one kind, whatever
 * their clocks. Kind 0 is the fastest. */
int host_kind_count(const host *machine);

/* "uniform" if the machine has one kind. Otherwise the fastest is "performance", the slowest is
 * "efficiency", and any other is "kind N". The name does not depend on the mask. */
const char *host_kind_name(const host *machine, int kind);

int host_core_count(const host *machine, int kind); /* allowed physical cores */
int host_cpu_count(const host *machine);            /* allowed logical CPUs of every kind */

/* The OS's number for the CPU that host_pin chooses, or -1 if there is no such core. Rising indices
 * fill one shared cache, NUMA node and package before they enter the next. */
int host_cpu_number(const host *machine, int kind, int index);

/* Binds the calling thread, also after a fork. False unless the thread is really bound. */
bool host_pin(const host *machine, int kind, int index);

/* The whole data cache of that level above the kind's first core, or 0 if unknown. */
size_t host_cache_bytes(const host *machine, int kind, int level);

/* The least of the RAM, the cgroup's limit and the resource limits. */
size_t host_memory_bytes(void);

/* A new map for result.json, with null for what is unknown. It names no host, user or path. */
json *host_record(const host *machine, int kind);
