/* Topology, pinning, identity and memory limits. */
#include "base/files.h"
#include "base/text.h"
#include "host/host.h"
#include "host/identity.h"
#include "host/kernel_files.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static const char hybrid[] = "tests/unit/data/hybrid.xml";
static cpu_set_t inherited;

static int remember_mask(void **state) {
    (void)state;
    return sched_getaffinity(0, sizeof inherited, &inherited);
}

static int restore(void **state) {
    (void)state;
    unsetenv("HWLOC_XMLFILE");
    unsetenv("HWLOC_SYNTHETIC");
    unsetenv("HWLOC_THISSYSTEM");
    return sched_setaffinity(0, sizeof inherited, &inherited);
}

static host *open_host(void) {
    failure why;
    host *machine = host_open(&why);
    assert_non_null(machine);
    return machine;
}

static void allow_only(int cpu_number) {
    if (!CPU_ISSET(cpu_number, &inherited))
        skip();
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(cpu_number, &mask);
    assert_int_equal(sched_setaffinity(0, sizeof mask, &mask), 0);
}

static bool bound_to(int cpu_number) {
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 && CPU_COUNT(&mask) == 1 &&
           CPU_ISSET(cpu_number, &mask);
}

static void the_fastest_kind_comes_first(void **state) {
    (void)state;
    setenv("HWLOC_XMLFILE", hybrid, 1);
    host *machine = open_host();
    assert_int_equal(host_kind_count(machine), 2);
    assert_int_equal(host_cpu_count(machine), 7);
    assert_string_equal(host_kind_name(machine, 0), "performance");
    assert_string_equal(host_kind_name(machine, 1), "efficiency");
    assert_int_equal(host_core_count(machine, 0), 2);
    assert_int_equal(host_core_count(machine, 1), 3);
    assert_int_equal(host_cpu_number(machine, 0, 0), 2);
    assert_int_equal(host_cpu_number(machine, 0, 1), 0);
    assert_int_equal(host_cpu_number(machine, 0, 2), -1);
    assert_int_equal(host_cache_bytes(machine, 0, 1), 48 << 10);
    assert_int_equal(host_cache_bytes(machine, 1, 1), 32 << 10);
    assert_int_equal(host_cache_bytes(machine, 1, 2), 0);
    assert_int_equal(host_cache_bytes(machine, 1, 3), 12 << 20);
    assert_false(host_pin(machine, 0, 1));
    host_close(machine);
}

static void a_mask_can_leave_only_the_slow_kind(void **state) {
    (void)state;
    allow_only(1);
    setenv("HWLOC_XMLFILE", hybrid, 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    host *machine = open_host();
    assert_int_equal(host_kind_count(machine), 1);
    assert_string_equal(host_kind_name(machine, 0), "efficiency");
    assert_int_equal(host_core_count(machine, 0), 1);
    assert_int_equal(host_cache_bytes(machine, 0, 1), 32 << 10);
    host_close(machine);
}

static void a_topology_may_lack_kinds_cores_and_caches(void **state) {
    (void)state;
    setenv("HWLOC_SYNTHETIC", "package:2 pu:3", 1);
    host *machine = open_host();
    assert_int_equal(host_kind_count(machine), 1);
    assert_int_equal(host_core_count(machine, 0), 6);
    assert_false(host_pin(machine, 0, 0));
    json *record = host_record(machine, 0);
    assert_string_equal(json_text(json_get(record, "core_kind")), "uniform");
    assert_string_equal(json_compact(json_get(record, "caches")),
                        "{\"l1d\":null,\"l2\":null,\"l3\":null}");
    json_free(record);
    host_close(machine);
}

static void a_topology_outside_the_mask_is_refused(void **state) {
    (void)state;
    allow_only(1);
    setenv("HWLOC_SYNTHETIC", "pu:1", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    failure why;
    assert_null(host_open(&why));
    assert_non_null(strstr(why.text, "HWLOC_"));
}

static void pinning_stays_inside_the_inherited_mask(void **state) {
    (void)state;
    const int only = sched_getcpu();
    allow_only(only);
    host *machine = open_host();
    assert_int_equal(host_cpu_count(machine), 1);
    assert_true(host_pin(machine, 0, 0));
    assert_false(host_pin(machine, 0, 1));
    assert_true(bound_to(only));
    host_close(machine);
}

static void *pin_to_last_core(void *machine) {
    const int last = host_core_count(machine, 0) - 1;
    const bool bound = host_pin(machine, 0, last) && bound_to(host_cpu_number(machine, 0, last));
    return bound ? machine : NULL;
}

static void a_child_and_its_threads_pin_apart(void **state) {
    (void)state;
    host *machine = open_host();
    assert_int_equal(host_cpu_count(machine), CPU_COUNT(&inherited));
    const pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        void *pinned = NULL;
        const bool ran = host_pin(machine, 0, 0) &&
                         pthread_create(&thread, NULL, pin_to_last_core, machine) == 0 &&
                         pthread_join(thread, &pinned) == 0;
        _exit(ran && pinned && bound_to(host_cpu_number(machine, 0, 0)) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    assert_true(CPU_EQUAL(&mask, &inherited));
    host_close(machine);
}

static void the_record_holds_only_the_listed_fields(void **state) {
    (void)state;
    host *machine = open_host();
    json *record = host_record(machine, 0), *keys = json_keys(record);
    assert_string_equal(json_compact(keys),
                        "[\"arch\",\"cpu\",\"vendor\",\"family\",\"model\",\"stepping\","
                        "\"implementer\",\"part\",\"microarchitecture\",\"caches\",\"cores\","
                        "\"core_kind\",\"governor\",\"virtualisation\",\"os\"]");
    struct utsname system;
    uname(&system);
    assert_string_equal(json_text(json_get(record, "arch")), system.machine);
    const char *os = json_text(json_get(record, "os"));
    assert_int_equal(strspn(os, "Linux 0123456789."), strlen(os));
    json_free(keys);
    json_free(record);
    host_close(machine);
}

static void assert_identity(const char *cpuinfo, int cpu_number, const char *expected) {
    json *record = json_new_map();
    identity_describe(record, cpuinfo, cpu_number);
    assert_string_equal(json_compact(record), expected);
    json_free(record);
}

static void identity_is_that_of_the_chosen_cpu(void **state) {
    (void)state;
    assert_identity("processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\n"
                    "model name\t: Xeon: 8480+\nmodel\t\t: 143\nstepping\t: 8",
                    0,
                    "{\"cpu\":\"Xeon: 8480+\",\"vendor\":\"GenuineIntel\",\"family\":6,"
                    "\"model\":143,\"stepping\":8,\"implementer\":null,\"part\":null,"
                    "\"microarchitecture\":\"Sapphire Rapids\"}");
    const char *big_little = "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd05\n\n"
                             "processor\t: 4\nCPU implementer\t: 0x41\nCPU part\t: 0xd0b\n\n";
    assert_identity(big_little, 4,
                    "{\"cpu\":\"Cortex-A76\",\"vendor\":\"Arm\",\"family\":null,\"model\":null,"
                    "\"stepping\":null,\"implementer\":65,\"part\":3339,"
                    "\"microarchitecture\":\"Cortex-A76\"}");
    assert_identity(big_little, 2,
                    "{\"cpu\":null,\"vendor\":null,\"family\":null,\"model\":null,"
                    "\"stepping\":null,\"implementer\":null,\"part\":null,"
                    "\"microarchitecture\":null}");
}

static void microarchitectures_are_named_or_unknown(void **state) {
    (void)state;
    assert_string_equal(x86_microarchitecture("AuthenticAMD", 25, 1, 1), "Zen 3");
    assert_string_equal(x86_microarchitecture("AuthenticAMD", 25, 17, 1), "Zen 4");
    assert_string_equal(x86_microarchitecture("AuthenticAMD", 26, 2, 1), "Zen 5");
    assert_string_equal(x86_microarchitecture("GenuineIntel", 6, 85, 4), "Skylake-SP");
    assert_string_equal(x86_microarchitecture("GenuineIntel", 6, 85, 7), "Cascade Lake");
    assert_string_equal(arm_microarchitecture(0x41, 0xd4f), "Neoverse V2");
    assert_null(x86_microarchitecture("CentaurHauls", 6, 85, 7));
    assert_null(arm_microarchitecture(0x42, 0xd4f));
}

static void write_file(const char *mount, const char *group, const char *file, const char *text) {
    failure why;
    char *folder = text_format("%s/%s", mount, group), *path = text_format("%s/%s", folder, file);
    assert_true(folder_make(folder, &why) && file_write(path, text, &why));
    free(path);
    free(folder);
}

static void the_tightest_cgroup_limits_memory(void **state) {
    (void)state;
    char mount[] = "/tmp/ropetune-cgroup-XXXXXX";
    assert_non_null(mkdtemp(mount));
    write_file(mount, "job/step", "memory.max", "max\n");
    write_file(mount, "job", "memory.max", "5000\n");
    write_file(mount, "memory", "memory.limit_in_bytes", "7000\n");
    assert_int_equal(cgroup_memory_limit("0::/job/step\n", mount), 5000);
    assert_int_equal(cgroup_memory_limit("4:memory:/outside/a/container\n0::/\n", mount), 7000);
    assert_true(cgroup_memory_limit("0::/other\n", mount) == SIZE_MAX);
    folder_remove(mount);
}

static void a_hybrid_has_a_pmu_for_each_kind_of_core(void **state) {
    (void)state;
    char devices[] = "/tmp/ropetune-pmus-XXXXXX";
    assert_non_null(mkdtemp(devices));
    write_file(devices, "uncore_imc", "cpumask", "0\n");
    write_file(devices, "cpu_core", "cpus", "0-3,12\n");
    write_file(devices, "cpu_core", "type", "4\n");
    assert_string_equal(core_pmu_find(devices, 0).name, "");
    write_file(devices, "cpu_atom", "cpus", "4-11\n");
    write_file(devices, "cpu_atom", "type", "10\n");
    assert_string_equal(core_pmu_find(devices, 12).name, "cpu_core");
    assert_string_equal(core_pmu_find(devices, 4).name, "cpu_atom");
    assert_int_equal(core_pmu_find(devices, 11).type, 10);
    assert_string_equal(core_pmu_find(devices, 13).name, "");
    folder_remove(devices);
}

static void a_resource_limit_limits_memory(void **state) {
    (void)state;
    const size_t before = host_memory_bytes();
    assert_true(before <= (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE));
#ifndef ROPETUNE_SANITIZED /* a sanitizer's shadow memory is itself over any such limit */
    struct rlimit old;
    getrlimit(RLIMIT_AS, &old);
    setrlimit(RLIMIT_AS, &(struct rlimit){before / 2, old.rlim_max});
    const size_t after = host_memory_bytes();
    setrlimit(RLIMIT_AS, &old);
    assert_int_equal(after, before / 2);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_fastest_kind_comes_first, restore),
        cmocka_unit_test_teardown(a_mask_can_leave_only_the_slow_kind, restore),
        cmocka_unit_test_teardown(a_topology_may_lack_kinds_cores_and_caches, restore),
        cmocka_unit_test_teardown(a_topology_outside_the_mask_is_refused, restore),
        cmocka_unit_test_teardown(pinning_stays_inside_the_inherited_mask, restore),
        cmocka_unit_test(a_child_and_its_threads_pin_apart),
        cmocka_unit_test(the_record_holds_only_the_listed_fields),
        cmocka_unit_test(identity_is_that_of_the_chosen_cpu),
        cmocka_unit_test(microarchitectures_are_named_or_unknown),
        cmocka_unit_test(the_tightest_cgroup_limits_memory),
        cmocka_unit_test(a_hybrid_has_a_pmu_for_each_kind_of_core),
        cmocka_unit_test(a_resource_limit_limits_memory),
    };
    return cmocka_run_group_tests(tests, remember_mask, NULL);
}
