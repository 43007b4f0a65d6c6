/* The part of the machine that this process may use. */
#pragma once

#include "base/failure.h"
#include "base/json.h"

#include <stddef.h>

typedef struct host host;

/* Reads the topology and the calling thread's affinity mask, so call it before pinning. */
host *host_open(failure *why);
void host_close(host *machine);

/* The kinds of core that the mask allows: at least 1. Kind 0 is the fastest. */
int host_kind_count(const host *machine);

/* "uniform" where all of a machine's cores are alike; else "performance", "efficiency" or, between
 * them or unranked, "kind N". The name does not depend on the mask. */
const char *host_kind_name(const host *machine, int kind);

int host_core_count(const host *machine, int kind); /* allowed physical cores */
int host_cpu_count(const host *machine);            /* allowed logical CPUs of every kind */

/* The OS's number for the CPU that host_pin chooses, or -1 if there is no such core. The core of
 * CPU 0, which takes most interrupts, comes last. */
int host_cpu_number(const host *machine, int kind, int index);

/* Binds the calling thread, also after a fork. False unless the thread is really bound. */
bool host_pin(const host *machine, int kind, int index);

/* The whole data cache of that level above the kind's first core, or 0 if unknown. */
size_t host_cache_bytes(const host *machine, int kind, int level);

/* The least of the RAM, the cgroup's limit and the resource limits. */
size_t host_memory_bytes(const host *machine);

/* A new map for result.json, with null for what is unknown. It names no host, user or path. */
json *host_record(const host *machine, int kind);
