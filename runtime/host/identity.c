#include "host/identity.h"

#include "base/text.h"
#include "host/microarchitectures.h"

#include <stdlib.h>
#include <string.h>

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
    char *value = field(paragraph, key);
    if (!value)
        return -1;
    char *end = NULL;
    const long number = strtol(value, &end, 0);
    const bool found = end != value;
    free(value);
    return found ? (int)number : -1;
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
    char *brand = field(paragraph, "model name");
    char *x86_vendor = field(paragraph, "vendor_id");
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
    free(brand);
    free(x86_vendor);
}
