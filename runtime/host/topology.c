/* Cores, their kinds and their caches. This is the one file that talks to hwloc. */
#include "base/memory.h"
#include "base/text.h"
#include "host/host.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *name;
    hwloc_obj_t *cpus; /* one allowed logical CPU of each core */
    int core_count;
} core_kind;

struct host {
    hwloc_topology_t topology;
    core_kind *kinds;
    int kind_count;
    int cpu_count;
};

static hwloc_obj_t core_of(const host *machine, hwloc_obj_t cpu) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine->topology, HWLOC_OBJ_CORE, cpu);
    return core ? core : cpu;
}

/* Makes a kind of the cores in `cpus`, if there are any. Takes over the name. */
static void add_kind(host *machine, hwloc_const_cpuset_t cpus, char *name) {
    if (hwloc_bitmap_iszero(cpus)) {
        free(name);
        return;
    }
    core_kind *kind = &machine->kinds[machine->kind_count++];
    kind->name = name;
    kind->cpus = memory_zeroed((size_t)hwloc_bitmap_weight(cpus), sizeof(hwloc_obj_t));
    hwloc_obj_t cpu = NULL, previous_core = NULL, beside_cpu_0 = NULL;
    while ((cpu = hwloc_get_next_obj_inside_cpuset_by_type(machine->topology, cpus, HWLOC_OBJ_PU,
                                                           cpu))) {
        hwloc_obj_t core = core_of(machine, cpu);
        if (core == previous_core)
            continue;
        previous_core = core;
        if (hwloc_bitmap_isset(core->cpuset, 0))
            beside_cpu_0 = cpu;
        else
            kind->cpus[kind->core_count++] = cpu;
    }
    if (beside_cpu_0)
        kind->cpus[kind->core_count++] = beside_cpu_0;
}

/* hwloc ranks the slowest kind 0, and every kind -1 when it cannot tell. */
static char *kind_name(int index, int rank, int count) {
    if (count > 1 && rank == count - 1)
        return text_format("performance");
    if (count > 1 && rank == 0)
        return text_format("efficiency");
    return count > 1 ? text_format("kind %d", index) : text_format("uniform");
}

/* Empties `allowed` into the kinds. */
static void sort_into_kinds(host *machine, hwloc_cpuset_t allowed) {
    const int count = hwloc_cpukinds_get_nr(machine->topology, 0);
    machine->kinds = memory_zeroed((size_t)count + 1, sizeof *machine->kinds);
    hwloc_cpuset_t cpus = memory_checked(hwloc_bitmap_alloc());
    for (int index = count - 1; index >= 0; index--) {
        int rank = -1;
        hwloc_cpukinds_get_info(machine->topology, (unsigned)index, cpus, &rank, NULL, NULL, 0);
        hwloc_bitmap_and(cpus, cpus, allowed);
        hwloc_bitmap_andnot(allowed, allowed, cpus);
        add_kind(machine, cpus, kind_name(index, rank, count));
    }
    hwloc_bitmap_free(cpus);
    /* hwloc may know no kinds, or leave some CPUs out of all of them. */
    add_kind(machine, allowed, count ? text_format("kind %d", count) : text_format("uniform"));
}

static hwloc_cpuset_t allowed_cpus(hwloc_topology_t topology) {
    hwloc_cpuset_t allowed = memory_checked(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(allowed);
    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(topology));
    return allowed;
}

host *host_open(failure *why) {
    host *machine = memory_zeroed(1, sizeof *machine);
    if (hwloc_topology_init(&machine->topology) != 0 ||
        hwloc_topology_load(machine->topology) != 0) {
        fail(why, FAILED_RUN, "hwloc cannot read this machine's topology: %s", strerror(errno));
        host_close(machine);
        return NULL;
    }
    hwloc_cpuset_t allowed = allowed_cpus(machine->topology);
    machine->cpu_count = hwloc_bitmap_weight(allowed);
    sort_into_kinds(machine, allowed);
    hwloc_bitmap_free(allowed);
    if (machine->kind_count == 0) {
        fail(why, FAILED_RUN,
             "hwloc's topology has no CPU that this process may use; unset any HWLOC_ variables");
        host_close(machine);
        return NULL;
    }
    return machine;
}

void host_close(host *machine) {
    if (!machine)
        return;
    for (int kind = 0; kind < machine->kind_count; kind++) {
        free(machine->kinds[kind].name);
        free(machine->kinds[kind].cpus);
    }
    free(machine->kinds);
    if (machine->topology)
        hwloc_topology_destroy(machine->topology);
    free(machine);
}

int host_kind_count(const host *machine) { return machine->kind_count; }

const char *host_kind_name(const host *machine, int kind) { return machine->kinds[kind].name; }

int host_core_count(const host *machine, int kind) {
    return kind >= 0 && kind < machine->kind_count ? machine->kinds[kind].core_count : 0;
}

int host_cpu_count(const host *machine) { return machine->cpu_count; }

static hwloc_obj_t cpu_at(const host *machine, int kind, int index) {
    const bool exists = index >= 0 && index < host_core_count(machine, kind);
    return exists ? machine->kinds[kind].cpus[index] : NULL;
}

int host_cpu_number(const host *machine, int kind, int index) {
    hwloc_obj_t cpu = cpu_at(machine, kind, index);
    return cpu ? (int)cpu->os_index : -1;
}

bool host_pin(const host *machine, int kind, int index) {
    hwloc_obj_t cpu = cpu_at(machine, kind, index);
    /* With a topology from a file, hwloc reports success and binds nothing. */
    return cpu && hwloc_topology_is_thissystem(machine->topology) &&
           hwloc_set_cpubind(machine->topology, cpu->cpuset, HWLOC_CPUBIND_THREAD) == 0;
}

size_t host_cache_bytes(const host *machine, int kind, int level) {
    for (hwloc_obj_t above = cpu_at(machine, kind, 0); above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type) && (int)above->attr->cache.depth == level)
            return (size_t)above->attr->cache.size;
    return 0;
}
