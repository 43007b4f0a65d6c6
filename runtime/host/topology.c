/* Cores, their kinds and their caches. This is the one file that talks to hwloc. */
#include "base/memory.h"
#include "base/text.h"
#include "host/core_designs.h"
#include "host/host.h"
#include "host/identity.h"
#include "host/kernel_files.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *name;
    hwloc_obj_t *cpus; /* one allowed logical CPU of each core, in the order of the threads */
    int core_count;
} core_kind;

struct host {
    hwloc_topology_t topology;
    core_kind *kinds;
    int kind_count;
    int cpu_count;
};

static size_t cache_bytes_above(hwloc_obj_t cpu, int level) {
    for (hwloc_obj_t above = cpu; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type) && (int)above->attr->cache.depth == level)
            return (size_t)above->attr->cache.size;
    return 0;
}

/* hwloc's "CPU kinds" can differ in nothing but their clocks, so they serve only as evidence. */
static void read_hwloc_kind(hwloc_topology_t topology, hwloc_obj_t cpu, core_facts *facts) {
    const int index = hwloc_cpukinds_get_by_cpuset(topology, cpu->cpuset, 0);
    if (index < 0)
        return;
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    hwloc_cpukinds_get_info(topology, (unsigned)index, NULL, &facts->speed[SPEED_HWLOC_RANK],
                            &count, &infos, 0);
    for (unsigned i = 0; i < count; i++) {
        const int number = (int)strtol(infos[i].value, NULL, 0);
        if (strcmp(infos[i].name, "CoreType") == 0)
            facts->type = core_type_named(infos[i].value);
        else if (strcmp(infos[i].name, "CPUPart") == 0)
            facts->arm_part = number;
        else if (strcmp(infos[i].name, "LinuxCapacity") == 0)
            facts->speed[SPEED_CAPACITY] = number;
        else if (strcmp(infos[i].name, "FrequencyMaxMHz") == 0)
            facts->speed[SPEED_MHZ] = number;
    }
}

/* Older versions of hwloc report neither an Arm core's part nor an AMD core's type. */
static void ask_the_cpu(hwloc_topology_t topology, hwloc_obj_t cpu, core_facts *facts) {
    enum { MIDR_VARIANT_AND_REVISION = 0x00f0000f };
    AUTO_FREE char *path =
        text_format("/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1", cpu->os_index);
    const long long midr = kernel_file_number(path, 0);
    if (midr)
        facts->arm_part = midr & ~MIDR_VARIANT_AND_REVISION;

    if (facts->type != CORE_TYPE_UNKNOWN || cpuid_amd_core_type() == CORE_TYPE_UNKNOWN)
        return;
    hwloc_cpuset_t mask = memory_checked(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(topology, mask, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_set_cpubind(topology, cpu->cpuset, HWLOC_CPUBIND_THREAD) == 0) {
        facts->type = cpuid_amd_core_type();
        hwloc_set_cpubind(topology, mask, HWLOC_CPUBIND_THREAD);
    }
    hwloc_bitmap_free(mask);
}

static core_facts facts_of(hwloc_topology_t topology, hwloc_obj_t cpu) {
    core_facts facts = {.l1d_bytes = cache_bytes_above(cpu, 1),
                        .l2_bytes = cache_bytes_above(cpu, 2),
                        .has_l3 = cache_bytes_above(cpu, 3) > 0};
    read_hwloc_kind(topology, cpu, &facts);
    if (hwloc_topology_is_thissystem(topology))
        ask_the_cpu(topology, cpu, &facts);
    return facts;
}

/* Of the children of `parent`, the one that holds most of `cpus`, or NULL if none holds any. A tie
 * goes against CPU 0, which takes most interrupts. */
static hwloc_obj_t fullest_child(hwloc_obj_t parent, hwloc_const_cpuset_t cpus) {
    hwloc_cpuset_t inside = memory_checked(hwloc_bitmap_alloc());
    hwloc_obj_t fullest = NULL;
    int most = 0;
    for (hwloc_obj_t child = parent->first_child; child; child = child->next_sibling) {
        hwloc_bitmap_and(inside, child->cpuset, cpus);
        const int count = hwloc_bitmap_weight(inside);
        const bool wins_tie = fullest && count == most && hwloc_bitmap_isset(fullest->cpuset, 0);
        if (count > most || wins_tie) {
            fullest = child;
            most = count;
        }
    }
    hwloc_bitmap_free(inside);
    return fullest;
}

/* Moves the `cpus` under `part` into the kind. hwloc's tree has a branch for each package, NUMA
 * node and shared cache, so taking whole branches keeps the first N cores close together. */
static void take_cpus(core_kind *kind, hwloc_obj_t part, hwloc_cpuset_t cpus) {
    if (part->type == HWLOC_OBJ_PU) {
        kind->cpus[kind->core_count++] = part;
        hwloc_bitmap_clr(cpus, part->os_index);
    }
    for (hwloc_obj_t child = fullest_child(part, cpus); child; child = fullest_child(part, cpus))
        take_cpus(kind, child, cpus);
}

/* Makes a kind of the design's allowed cores, if it has any. */
static void add_kind(host *machine, const core_designs *designs, int design,
                     hwloc_const_cpuset_t allowed) {
    hwloc_topology_t topology = machine->topology;
    hwloc_cpuset_t cpus = memory_checked(hwloc_bitmap_alloc());
    hwloc_obj_t cpu = NULL;
    while ((cpu = hwloc_get_next_obj_inside_cpuset_by_type(topology, allowed, HWLOC_OBJ_PU, cpu))) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        const bool sibling_taken = core && hwloc_bitmap_intersects(core->cpuset, cpus);
        if (designs->of_cpu[cpu->logical_index] == design && !sibling_taken)
            hwloc_bitmap_set(cpus, cpu->os_index);
    }
    if (!hwloc_bitmap_iszero(cpus)) {
        core_kind *kind = &machine->kinds[machine->kind_count++];
        kind->name = core_design_name(designs, design);
        kind->cpus = memory_zeroed((size_t)hwloc_bitmap_weight(cpus), sizeof(hwloc_obj_t));
        take_cpus(kind, hwloc_get_root_obj(topology), cpus);
    }
    hwloc_bitmap_free(cpus);
}

static void sort_into_kinds(host *machine, hwloc_const_cpuset_t allowed) {
    hwloc_topology_t topology = machine->topology;
    const int count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    AUTO_FREE core_facts *facts = memory_zeroed((size_t)count, sizeof *facts);
    for (int i = 0; i < count; i++)
        facts[i] = facts_of(topology, hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, (unsigned)i));
    const core_designs designs = core_designs_find(facts, count);
    machine->kinds = memory_zeroed((size_t)designs.count, sizeof *machine->kinds);
    for (int design = 0; design < designs.count; design++)
        add_kind(machine, &designs, design, allowed);
    free(designs.of_cpu);
}

static bool read_topology(host *machine, failure *why) {
    if (hwloc_topology_init(&machine->topology) != 0 || hwloc_topology_load(machine->topology) != 0)
        return fail(why, FAILED_RUN, "hwloc cannot read this machine's topology: %s",
                    strerror(errno));
    hwloc_cpuset_t allowed = memory_checked(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(machine->topology, allowed, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(allowed);
    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(machine->topology));
    machine->cpu_count = hwloc_bitmap_weight(allowed);
    sort_into_kinds(machine, allowed);
    hwloc_bitmap_free(allowed);
    return machine->kind_count > 0 ||
           fail(
               why, FAILED_RUN,
               "hwloc's topology has no CPU that this process may use; unset any HWLOC_ variables");
}

host *host_open(failure *why) {
    host *machine = memory_zeroed(1, sizeof *machine);
    if (read_topology(machine, why))
        return machine;
    host_close(machine);
    return NULL;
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
    return cache_bytes_above(cpu_at(machine, kind, 0), level);
}
