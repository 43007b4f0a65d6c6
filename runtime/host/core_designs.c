#include "host/core_designs.h"

#include "base/memory.h"
#include "base/text.h"

core_type core_type_named(const char *name) {
    static const char *const names[] = {
        [CORE_TYPE_LOW_POWER] = "IntelLowPower AMDLowPower",
        /* The misspelling is that of hwloc 2.15. */
        [CORE_TYPE_EFFICIENCY] = "IntelAtom AMDEfficiency AMDEfficieny",
        [CORE_TYPE_PERFORMANCE] = "IntelCore AMDPerformance",
    };
    for (core_type type = CORE_TYPE_LOW_POWER; type <= CORE_TYPE_PERFORMANCE; type++)
        if (text_among(name, names[type]))
            return type;
    return CORE_TYPE_UNKNOWN;
}

/* Older versions of hwloc give Intel's low-power cores the type of its other efficiency cores. */
static core_type type_of(const core_facts *cpu) {
    return cpu->type == CORE_TYPE_EFFICIENCY && !cpu->has_l3 ? CORE_TYPE_LOW_POWER : cpu->type;
}

/* Firmware can leave out some cores' caches, so only known sizes can differ. */
static bool sizes_differ(size_t a, size_t b) { return a && b && a != b; }

static bool same_design(const core_facts *a, const core_facts *b) {
    if (type_of(a) != type_of(b) || a->arm_part != b->arm_part ||
        sizes_differ(a->l1d_bytes, b->l1d_bytes))
        return false;
    /* One chip can have the same Arm part with two sizes of L2. */
    return a->arm_part || !sizes_differ(a->l2_bytes, b->l2_bytes);
}

/* Positive if `a` is known to be faster, negative if `b` is, and otherwise 0. */
static int compare_speed(const core_facts *a, const core_facts *b) {
    if (type_of(a) != type_of(b))
        return type_of(a) > type_of(b) ? 1 : -1;
    for (int sign = 0; sign < SPEED_SIGNS; sign++)
        if (a->speed[sign] != b->speed[sign])
            return a->speed[sign] > b->speed[sign] ? 1 : -1;
    return 0;
}

/* Where nothing tells their speed, the core with more cache is the better guess. */
static bool goes_before(const core_facts *a, const core_facts *b) {
    const int order = compare_speed(a, b);
    return order ? order > 0 : a->l1d_bytes + a->l2_bytes > b->l1d_bytes + b->l2_bytes;
}

enum { UNASSIGNED = -1 };

/* The fastest CPU that has no design yet, or NULL. */
static const core_facts *fastest_unassigned(const core_facts *cpus, const int *of_cpu, int count) {
    const core_facts *fastest = NULL;
    for (int i = 0; i < count; i++)
        if (of_cpu[i] == UNASSIGNED && (!fastest || goes_before(&cpus[i], fastest)))
            fastest = &cpus[i];
    return fastest;
}

core_designs core_designs_find(const core_facts *cpus, int count) {
    core_designs designs = {.of_cpu = memory_zeroed((size_t)count, sizeof(int)), .ranked = true};
    for (int i = 0; i < count; i++)
        designs.of_cpu[i] = UNASSIGNED;
    const core_facts *fastest = fastest_unassigned(cpus, designs.of_cpu, count);
    while (fastest) {
        for (int i = 0; i < count; i++)
            if (designs.of_cpu[i] == UNASSIGNED && same_design(&cpus[i], fastest))
                designs.of_cpu[i] = designs.count;
        designs.count++;
        const core_facts *next = fastest_unassigned(cpus, designs.of_cpu, count);
        if (next && compare_speed(fastest, next) == 0)
            designs.ranked = false;
        fastest = next;
    }
    return designs;
}

char *core_design_name(const core_designs *designs, int design) {
    if (designs->count == 1)
        return text_format("uniform");
    if (designs->ranked && design == 0)
        return text_format("performance");
    if (designs->ranked && design == designs->count - 1)
        return text_format("efficiency");
    return text_format("kind %d", design);
}
