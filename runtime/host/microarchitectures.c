#include "host/identity.h"

#include "base/memory.h"

#include <string.h>

/* Intel's family 6. The first row that matches counts. */
static const struct {
    const char *name;
    int models[5]; /* ends with 0 */
    int first_stepping;
} intel_designs[] = {
    {"Nehalem", {0x1a, 0x1e, 0x1f, 0x2e}, 0},
    {"Westmere", {0x25, 0x2c, 0x2f}, 0},
    {"Sandy Bridge", {0x2a, 0x2d}, 0},
    {"Ivy Bridge", {0x3a, 0x3e}, 0},
    {"Haswell", {0x3c, 0x3f, 0x45, 0x46}, 0},
    {"Broadwell", {0x3d, 0x47, 0x4f, 0x56}, 0},
    {"Skylake", {0x4e, 0x5e}, 0},
    {"Cooper Lake", {0x55}, 10},
    {"Cascade Lake", {0x55}, 5},
    {"Skylake-SP", {0x55}, 0},
    {"Kaby Lake", {0x8e, 0x9e}, 0},
    {"Comet Lake", {0xa5, 0xa6}, 0},
    {"Ice Lake", {0x7d, 0x7e}, 0},
    {"Ice Lake-SP", {0x6a, 0x6c}, 0},
    {"Tiger Lake", {0x8c, 0x8d}, 0},
    {"Rocket Lake", {0xa7}, 0},
    {"Alder Lake", {0x97, 0x9a}, 0},
    {"Alder Lake-N", {0xbe}, 0},
    {"Raptor Lake", {0xb7, 0xba, 0xbf}, 0},
    {"Meteor Lake", {0xaa, 0xac}, 0},
    {"Arrow Lake", {0xb5, 0xc5, 0xc6}, 0},
    {"Lunar Lake", {0xbd}, 0},
    {"Panther Lake", {0xcc}, 0},
    {"Sapphire Rapids", {0x8f}, 0},
    {"Emerald Rapids", {0xcf}, 0},
    {"Granite Rapids", {0xad, 0xae}, 0},
    {"Sierra Forest", {0xaf}, 0},
    {"Clearwater Forest", {0xdd}, 0},
};

/* A range of AMD's models within a family, or of Arm parts from one implementer. */
typedef struct {
    int group, first, last;
    const char *name;
} design_range;

/* The first row that matches counts. */
static const design_range amd_designs[] = {
    {0x17, 0x08, 0x08, "Zen+"},  {0x17, 0x18, 0x18, "Zen+"},  {0x17, 0x00, 0x2f, "Zen"},
    {0x17, 0x30, 0xaf, "Zen 2"}, {0x19, 0x00, 0x0f, "Zen 3"}, {0x19, 0x20, 0x5f, "Zen 3"},
    {0x19, 0x10, 0x1f, "Zen 4"}, {0x19, 0x60, 0xaf, "Zen 4"}, {0x1a, 0x00, 0x2f, "Zen 5"},
    {0x1a, 0x40, 0x4f, "Zen 5"}, {0x1a, 0x60, 0x7f, "Zen 5"},
};

static const design_range arm_designs[] = {
    {0x41, 0xd03, 0xd03, "Cortex-A53"},   {0x41, 0xd05, 0xd05, "Cortex-A55"},
    {0x41, 0xd07, 0xd07, "Cortex-A57"},   {0x41, 0xd08, 0xd08, "Cortex-A72"},
    {0x41, 0xd0b, 0xd0b, "Cortex-A76"},   {0x41, 0xd0c, 0xd0c, "Neoverse N1"},
    {0x41, 0xd0d, 0xd0d, "Cortex-A77"},   {0x41, 0xd40, 0xd40, "Neoverse V1"},
    {0x41, 0xd41, 0xd41, "Cortex-A78"},   {0x41, 0xd42, 0xd42, "Cortex-A78AE"},
    {0x41, 0xd44, 0xd44, "Cortex-X1"},    {0x41, 0xd46, 0xd46, "Cortex-A510"},
    {0x41, 0xd47, 0xd47, "Cortex-A710"},  {0x41, 0xd48, 0xd48, "Cortex-X2"},
    {0x41, 0xd49, 0xd49, "Neoverse N2"},  {0x41, 0xd4d, 0xd4d, "Cortex-A715"},
    {0x41, 0xd4e, 0xd4e, "Cortex-X3"},    {0x41, 0xd4f, 0xd4f, "Neoverse V2"},
    {0x41, 0xd80, 0xd80, "Cortex-A520"},  {0x41, 0xd81, 0xd81, "Cortex-A720"},
    {0x41, 0xd82, 0xd82, "Cortex-X4"},    {0x41, 0xd84, 0xd84, "Neoverse V3"},
    {0x41, 0xd85, 0xd85, "Cortex-X925"},  {0x41, 0xd87, 0xd87, "Cortex-A725"},
    {0x41, 0xd8e, 0xd8e, "Neoverse N3"},  {0x46, 0x001, 0x001, "A64FX"},
    {0x48, 0xd01, 0xd01, "TaiShan V110"}, {0x51, 0x001, 0x001, "Oryon"},
    {0x61, 0x022, 0x029, "Apple M1"},     {0x61, 0x032, 0x039, "Apple M2"},
    {0x6d, 0xd49, 0xd49, "Neoverse N2"},  {0xc0, 0xac3, 0xac4, "AmpereOne"},
};

static const char *const arm_vendors[] = {
    [0x41] = "Arm",      [0x46] = "Fujitsu", [0x48] = "HiSilicon", [0x4e] = "NVIDIA",
    [0x51] = "Qualcomm", [0x61] = "Apple",   [0x6d] = "Microsoft", [0xc0] = "Ampere",
};

static const char *name_in(const design_range *ranges, int count, int group, int number) {
    for (const design_range *each = ranges; each < ranges + count; each++)
        if (group == each->group && number >= each->first && number <= each->last)
            return each->name;
    return NULL;
}

const char *x86_microarchitecture(const char *vendor, int family, int model, int stepping) {
    if (strcmp(vendor, "AuthenticAMD") == 0)
        return stepping < 0 ? NULL : name_in(amd_designs, COUNT_OF(amd_designs), family, model);
    if (strcmp(vendor, "GenuineIntel") != 0 || family != 6)
        return NULL;
    for (int i = 0; i < COUNT_OF(intel_designs); i++)
        for (const int *each = intel_designs[i].models; *each; each++)
            if (model == *each && stepping >= intel_designs[i].first_stepping)
                return intel_designs[i].name;
    return NULL;
}

const char *arm_microarchitecture(int implementer, int part) {
    return name_in(arm_designs, COUNT_OF(arm_designs), implementer, part);
}

const char *arm_vendor(int implementer) {
    return implementer >= 0 && implementer < COUNT_OF(arm_vendors) ? arm_vendors[implementer]
                                                                   : NULL;
}
