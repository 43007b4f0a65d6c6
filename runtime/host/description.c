/* The description of a kind of core that goes into result.json. */
#include "base/memory.h"
#include "base/text.h"
#include "host/cpuid.h"
#include "host/host.h"
#include "host/identity.h"
#include "host/kernel_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static json *caches(const host *machine, int kind) {
    static const char *const names[] = {"l1d", "l2", "l3"};
    json *sizes = json_new_map();
    for (int i = 0; i < COUNT_OF(names); i++) {
        const size_t bytes = host_cache_bytes(machine, kind, i + 1);
        json_set(sizes, names[i], bytes ? json_new_int((int64_t)bytes) : NULL);
    }
    return sizes;
}

static json *governor(int cpu_number) {
    char *path = text_format("/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu_number);
    char *text = kernel_file_text(path);
    text[strcspn(text, "\n")] = '\0';
    json *name = json_new_text(*text ? text : NULL);
    free(text);
    free(path);
    return name;
}

/* Only the release's number: its suffix is free text, which can name a person or a machine. */
static json *operating_system(const struct utsname *system) {
    const int length = (int)strspn(system->release, "0123456789.");
    char *text = text_format("%s %.*s", system->sysname, length, system->release);
    json *name = json_new_text(text);
    free(text);
    return name;
}

json *host_record(const host *machine, int kind) {
    const int cpu_number = host_cpu_number(machine, kind, 0);
    struct utsname system;
    uname(&system);
    char *cpuinfo = kernel_file_text("/proc/cpuinfo");

    json *record = json_new_map();
    json_set(record, "arch", json_new_text(system.machine));
    identity_describe(record, cpuinfo, cpu_number);
    json_set(record, "caches", caches(machine, kind));
    json_set(record, "cores", json_new_int(host_core_count(machine, kind)));
    json_set(record, "core_kind", json_new_text(host_kind_name(machine, kind)));
    json_set(record, "governor", governor(cpu_number));
    json_set(record, "virtualisation", json_new_text(cpuid_hypervisor()));
    json_set(record, "os", operating_system(&system));
    free(cpuinfo);
    return record;
}
