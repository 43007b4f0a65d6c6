/* Kinds of core and the order of cores, on model-written topologies. */
#include "base/memory.h"
#include "base/text.h"
#include "host/host.h"
#include "host/identity.h"
#include "host/kernel_files.h"

#include <hwloc.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* What CPUs 0 and 1 say of themselves, through the four doubles that follow. */
static core_type amd_types[2];
static long long midrs[2];

core_type cpuid_amd_core_type(void) { return amd_types[sched_getcpu() == 1]; }
const char *cpuid_hypervisor(void) { return NULL; }
char *kernel_file_text(const char *path) { return text_format("%.0s", path); }
long long kernel_file_number(const char *path, long long otherwise) {
    return strstr(path, "/midr_el1") ? midrs[strstr(path, "/cpu1/") != NULL] : otherwise;
}

/* Consecutive cores, each of one CPU, that hwloc calls one CPU kind. */
typedef struct {
    int count, l1d_kib, l2_kib, mhz;
    const char *key, *value; /* a further info of the kind, or NULL */
    bool no_l3;
} cores;

static char xml_path[32];

static void describe_cores(hwloc_topology_t topology, const cores *group, int first) {
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (int cpu = first; cpu < first + group->count; cpu++) {
        hwloc_bitmap_set(cpus, (unsigned)cpu);
        const hwloc_uint64_t kib[] = {group->l1d_kib, group->l2_kib, group->no_l3 ? 0 : 8192};
        for (int level = 0; level < COUNT_OF(kib); level++) {
            const hwloc_obj_type_t type = HWLOC_OBJ_L1CACHE + level;
            hwloc_get_obj_by_type(topology, type, (unsigned)cpu)->attr->cache.size =
                kib[level] * 1024;
        }
    }
    char *mhz = text_format("%d", group->mhz);
    struct hwloc_info_s infos[] = {{"FrequencyMaxMHz", mhz},
                                   {(char *)group->key, (char *)group->value}};
    assert_int_equal(hwloc_cpukinds_register(topology, cpus, -1, group->key ? 2 : 1, infos, 0), 0);
    free(mhz);
    hwloc_bitmap_free(cpus);
}

static hwloc_topology_t synthetic(const char *description) {
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    return topology;
}

/* Makes it the topology that host_open reads. */
static void install(hwloc_topology_t topology) {
    strcpy(xml_path, "/tmp/ropetune-xml-XXXXXX");
    close(mkstemp(xml_path));
    assert_int_equal(hwloc_topology_export_xml(topology, xml_path, 0), 0);
    hwloc_topology_destroy(topology);
    setenv("HWLOC_XMLFILE", xml_path, 1);
}

/* Each kind's name and its CPUs in the order that threads get them. */
static void assert_kinds(const char *expected) {
    failure why;
    host *machine = host_open(&why);
    unlink(xml_path);
    assert_non_null(machine);
    char got[256] = "";
    FILE *text = fmemopen(got, sizeof got, "w");
    for (int kind = 0; kind < host_kind_count(machine); kind++) {
        fprintf(text, "%s%s:", kind ? "; " : "", host_kind_name(machine, kind));
        for (int index = 0; index < host_core_count(machine, kind); index++)
            fprintf(text, " %d", host_cpu_number(machine, kind, index));
    }
    fclose(text);
    host_close(machine);
    assert_string_equal(got, expected);
}

static void cores_are_grouped_by_design(void **state) {
    static const struct {
        const char *like;
        cores groups[4];
        const char *expected;
    } machines[] = {
        {"Threadripper, with favoured cores",
         {{3, 32, 512, 4500, NULL, NULL, false},
          {1, 32, 512, 7000, NULL, NULL, false},
          {4, 32, 512, 5200, NULL, NULL, false}},
         "uniform: 1 2 3 4 5 6 7 0"},
        {"Grace",
         {{1, 64, 1024, 3456, "LinuxCapacity", "1024", false},
          {3, 64, 1024, 3411, "LinuxCapacity", "1010", false}},
         "uniform: 1 2 3 0"},
        {"a Xeon whose firmware omits some caches",
         {{2, 32, 256, 0, NULL, NULL, false}, {2, 32, 0, 0, NULL, NULL, true}},
         "uniform: 1 2 3 0"},
        {"Alder Lake, with Turbo Boost Max",
         {{1, 48, 1280, 5200, "CoreType", "IntelCore", false},
          {2, 48, 1280, 5100, "CoreType", "IntelCore", false},
          {2, 32, 2048, 3900, "CoreType", "IntelAtom", false}},
         "performance: 1 2 0; efficiency: 3 4"},
        {"Meteor Lake, to an hwloc that knows no low-power cores",
         {{2, 48, 2048, 4800, "CoreType", "IntelCore", false},
          {2, 32, 2048, 0, "CoreType", "IntelAtom", true},
          {2, 32, 2048, 0, "CoreType", "IntelAtom", false}},
         "performance: 1 0; kind 1: 4 5; efficiency: 2 3"},
        {"Meteor Lake",
         {{2, 48, 2048, 4800, "CoreType", "IntelCore", false},
          {2, 32, 2048, 3800, "CoreType", "IntelAtom", false},
          {2, 32, 2048, 2500, "CoreType", "IntelLowPower", true}},
         "performance: 1 0; kind 1: 2 3; efficiency: 4 5"},
        {"Zen 5 with Zen 5c",
         {{2, 48, 1024, 0, "CoreType", "AMDEfficiency", false},
          {2, 48, 1024, 0, "CoreType", "AMDPerformance", false}},
         "performance: 2 3; efficiency: 1 0"},
        {"three Arm designs, one of them with two clocks and two sizes of L2",
         {{2, 64, 256, 1800, "CPUPart", "0xd46", false},
          {1, 64, 256, 2400, "CPUPart", "0xd47", false},
          {1, 64, 512, 2800, "CPUPart", "0xd47", false},
          {1, 64, 1024, 3200, "CPUPart", "0xd48", false}},
         "performance: 4; kind 1: 2 3; efficiency: 1 0"},
        {"little cores with the higher clock",
         {{2, 32, 128, 2000, "LinuxCapacity", "400", false},
          {2, 64, 512, 1900, "LinuxCapacity", "1024", false}},
         "performance: 2 3; efficiency: 1 0"},
        {"two designs of unknown speed",
         {{2, 32, 128, 0, NULL, NULL, false}, {2, 64, 512, 0, NULL, NULL, false}},
         "kind 0: 2 3; kind 1: 1 0"},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(machines); i++) {
        const cores *groups = machines[i].groups;
        const int total = groups[0].count + groups[1].count + groups[2].count + groups[3].count;
        char *description = text_format("package:1 l3:%d l2:1 l1d:1 core:1 pu:1", total);
        hwloc_topology_t topology = synthetic(description);
        free(description);
        for (int first = 0; first < total; first += groups++->count)
            describe_cores(topology, groups, first);
        install(topology);
        print_message("%s\n", machines[i].like);
        assert_kinds(machines[i].expected);
    }
}

static void threads_fill_a_package_a_node_and_a_cache_first(void **state) {
    static const struct {
        const char *description, *allowed, *expected;
    } machines[] = {
        {"package:2 [numa] core:8 pu:1", "0-15", "uniform: 8 9 10 11 12 13 14 15 1 2 3 4 5 6 7 0"},
        {"package:2 [numa] core:2 pu:2", "0-7", "uniform: 4 6 2 0"},
        {"package:2 [numa] core:3 pu:1(indexes=0,2,4,1,3,5)", "0-5", "uniform: 1 3 5 2 4 0"},
        {"package:2 [numa] core:4 pu:1", "0-2,6-7", "uniform: 1 2 0 6 7"},
        {"package:2 numa:2 core:3 pu:1", "0-3,8-11", "uniform: 9 10 11 8 1 2 0 3"},
        {"package:1 l3:2 core:3 pu:1", "0-5", "uniform: 3 4 5 1 2 0"},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(machines); i++) {
        hwloc_topology_t topology = synthetic(machines[i].description);
        hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(allowed, machines[i].allowed);
        assert_int_equal(hwloc_topology_restrict(topology, allowed, 0), 0);
        hwloc_bitmap_free(allowed);
        install(topology);
        assert_kinds(machines[i].expected);
    }
}

static void the_cpu_tells_what_hwloc_does_not(void **state) {
    (void)state;
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    if (!CPU_ISSET(0, &before) || !CPU_ISSET(1, &before))
        skip();
    unsetenv("HWLOC_XMLFILE");
    setenv("HWLOC_SYNTHETIC", "core:2 pu:1", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);

    midrs[0] = 0x410fd050; /* two revisions of Cortex-A55 */
    midrs[1] = 0x412fd051;
    assert_kinds("uniform: 1 0");
    midrs[1] = 0x414fd0b0; /* Cortex-A76 */
    assert_kinds("kind 0: 0; kind 1: 1");

    midrs[0] = midrs[1] = 0;
    amd_types[0] = CORE_TYPE_EFFICIENCY;
    amd_types[1] = CORE_TYPE_PERFORMANCE;
    assert_kinds("performance: 1; efficiency: 0");
    sched_getaffinity(0, sizeof after, &after);
    assert_true(CPU_EQUAL(&before, &after));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_are_grouped_by_design),
        cmocka_unit_test(threads_fill_a_package_a_node_and_a_cache_first),
        cmocka_unit_test(the_cpu_tells_what_hwloc_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
