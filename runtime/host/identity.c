/* The description of a kind of core that goes into result.json. */
#include "host/identity.h"

#include "base/text.h"
#include "host/host.h"
#include "host/kernel_files.h"

#include <string.h>
#include <sys/utsname.h>

/* A new string: the value of the line "key : value" in this paragraph, or NULL. */
static char *field(const char *paragraph, const char *key) {
    const size_t length = strlen(key);
    for (const char *line = paragraph; *line && *line != '\n';) {
        const char *end = strchrnul(line, '\n');
        if (strncmp(line, key, length) == 0) {
            const char *colon = line + length + strspn(line + length, " \t");
            if (*colon == ':') {
                const char *value = colon + 1 + strspn(colon + 1, " \t");
                return text_format("%.*s", (int)(end - value), value);
            }
        }
        line = *end ? end + 1 : end;
    }
    return NULL;
}

/* Decimal or hexadecimal; -1 if it is missing. */
static int number_field(const char *paragraph, const char *key) {
    AUTO_FREE char *value = field(paragraph, key);
    return (int)text_number(value, -1);
}

/* Where the lines about one logical CPU start, or "" if there are none. */
static const char *paragraph_of(const char *cpuinfo, int cpu_number) {
    const char *paragraph = cpuinfo;
    while (number_field(paragraph, "processor") != cpu_number) {
        const char *gap = strstr(paragraph, "\n\n");
        if (!gap)
            return "";
        paragraph = gap + 2;
    }
    return paragraph;
}

static json *number_or_null(int number) { return number < 0 ? NULL : json_new_int(number); }

void identity_describe(json *record, const char *cpuinfo, int cpu_number) {
    const char *paragraph = paragraph_of(cpuinfo, cpu_number);
    AUTO_FREE char *brand = field(paragraph, "model name");
    AUTO_FREE char *x86_vendor = field(paragraph, "vendor_id");
    const int family = number_field(paragraph, "cpu family");
    const int model = number_field(paragraph, "model");
    const int stepping = number_field(paragraph, "stepping");
    const int implementer = number_field(paragraph, "CPU implementer");
    const int part = number_field(paragraph, "CPU part");
    const char *design = x86_vendor ? x86_microarchitecture(x86_vendor, family, model, stepping)
                                    : arm_microarchitecture(implementer, part);

    json_set(record, "cpu", json_new_text(brand ? brand : design)); /* Arm has no brand string */
    json_set(record, "vendor", json_new_text(x86_vendor ? x86_vendor : arm_vendor(implementer)));
    json_set(record, "family", number_or_null(family));
    json_set(record, "model", number_or_null(model));
    json_set(record, "stepping", number_or_null(stepping));
    json_set(record, "implementer", number_or_null(implementer));
    json_set(record, "part", number_or_null(part));
    json_set(record, "microarchitecture", json_new_text(design));
}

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
    AUTO_FREE char *path =
        text_format("/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu_number);
    AUTO_FREE char *text = kernel_file_text(path);
    text[strcspn(text, "\n")] = '\0';
    return json_new_text(*text ? text : NULL);
}

/* Only the release's number: its suffix is free text, which can name a person or a machine. */
static json *operating_system(const struct utsname *system) {
    const int length = (int)strspn(system->release, "0123456789.");
    AUTO_FREE char *text = text_format("%s %.*s", system->sysname, length, system->release);
    return json_new_text(text);
}

json *host_record(const host *machine, int kind) {
    const int cpu_number = host_cpu_number(machine, kind, 0);
    struct utsname system;
    uname(&system);
    AUTO_FREE char *cpuinfo = kernel_file_text("/proc/cpuinfo");

    json *record = json_new_map();
    json_set(record, "arch", json_new_text(system.machine));
    identity_describe(record, cpuinfo, cpu_number);
    json_set(record, "caches", caches(machine, kind));
    json_set(record, "cores", json_new_int(host_core_count(machine, kind)));
    json_set(record, "core_kind", json_new_text(host_kind_name(machine, kind)));
    json_set(record, "governor", governor(cpu_number));
    json_set(record, "virtualisation", json_new_text(cpuid_hypervisor()));
    json_set(record, "os", operating_system(&system));
    return record;
}
