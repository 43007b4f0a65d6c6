#include "host/microarchitectures.h"

#include "base/memory.h"

#include <string.h>

static const char intel[] = "GenuineIntel", amd[] = "AuthenticAMD";

/* The first row that matches counts. */
static const struct {
    const char *vendor;
    int family, first_model, last_model, first_stepping;
    const char *name;
} x86_designs[] = {
    {intel, 0x06, 0x1a, 0x1a, 0, "Nehalem"},
    {intel, 0x06, 0x1e, 0x1f, 0, "Nehalem"},
    {intel, 0x06, 0x2e, 0x2e, 0, "Nehalem"},
    {intel, 0x06, 0x25, 0x25, 0, "Westmere"},
    {intel, 0x06, 0x2c, 0x2c, 0, "Westmere"},
    {intel, 0x06, 0x2f, 0x2f, 0, "Westmere"},
    {intel, 0x06, 0x2a, 0x2a, 0, "Sandy Bridge"},
    {intel, 0x06, 0x2d, 0x2d, 0, "Sandy Bridge"},
    {intel, 0x06, 0x3a, 0x3a, 0, "Ivy Bridge"},
    {intel, 0x06, 0x3e, 0x3e, 0, "Ivy Bridge"},
    {intel, 0x06, 0x3c, 0x3c, 0, "Haswell"},
    {intel, 0x06, 0x3f, 0x3f, 0, "Haswell"},
    {intel, 0x06, 0x45, 0x46, 0, "Haswell"},
    {intel, 0x06, 0x3d, 0x3d, 0, "Broadwell"},
    {intel, 0x06, 0x47, 0x47, 0, "Broadwell"},
    {intel, 0x06, 0x4f, 0x4f, 0, "Broadwell"},
    {intel, 0x06, 0x56, 0x56, 0, "Broadwell"},
    {intel, 0x06, 0x4e, 0x4e, 0, "Skylake"},
    {intel, 0x06, 0x5e, 0x5e, 0, "Skylake"},
    {intel, 0x06, 0x55, 0x55, 10, "Cooper Lake"},
    {intel, 0x06, 0x55, 0x55, 5, "Cascade Lake"},
    {intel, 0x06, 0x55, 0x55, 0, "Skylake-SP"},
    {intel, 0x06, 0x8e, 0x8e, 0, "Kaby Lake"},
    {intel, 0x06, 0x9e, 0x9e, 0, "Kaby Lake"},
    {intel, 0x06, 0xa5, 0xa6, 0, "Comet Lake"},
    {intel, 0x06, 0x7d, 0x7e, 0, "Ice Lake"},
    {intel, 0x06, 0x6a, 0x6a, 0, "Ice Lake-SP"},
    {intel, 0x06, 0x6c, 0x6c, 0, "Ice Lake-SP"},
    {intel, 0x06, 0x8c, 0x8d, 0, "Tiger Lake"},
    {intel, 0x06, 0xa7, 0xa7, 0, "Rocket Lake"},
    {intel, 0x06, 0x97, 0x97, 0, "Alder Lake"},
    {intel, 0x06, 0x9a, 0x9a, 0, "Alder Lake"},
    {intel, 0x06, 0xbe, 0xbe, 0, "Alder Lake-N"},
    {intel, 0x06, 0xb7, 0xb7, 0, "Raptor Lake"},
    {intel, 0x06, 0xba, 0xba, 0, "Raptor Lake"},
    {intel, 0x06, 0xbf, 0xbf, 0, "Raptor Lake"},
    {intel, 0x06, 0xaa, 0xaa, 0, "Meteor Lake"},
    {intel, 0x06, 0xac, 0xac, 0, "Meteor Lake"},
    {intel, 0x06, 0xb5, 0xb5, 0, "Arrow Lake"},
    {intel, 0x06, 0xc5, 0xc6, 0, "Arrow Lake"},
    {intel, 0x06, 0xbd, 0xbd, 0, "Lunar Lake"},
    {intel, 0x06, 0xcc, 0xcc, 0, "Panther Lake"},
    {intel, 0x06, 0x8f, 0x8f, 0, "Sapphire Rapids"},
    {intel, 0x06, 0xcf, 0xcf, 0, "Emerald Rapids"},
    {intel, 0x06, 0xad, 0xae, 0, "Granite Rapids"},
    {intel, 0x06, 0xaf, 0xaf, 0, "Sierra Forest"},
    {intel, 0x06, 0xdd, 0xdd, 0, "Clearwater Forest"},
    {amd, 0x17, 0x08, 0x08, 0, "Zen+"},
    {amd, 0x17, 0x18, 0x18, 0, "Zen+"},
    {amd, 0x17, 0x00, 0x2f, 0, "Zen"},
    {amd, 0x17, 0x30, 0xaf, 0, "Zen 2"},
    {amd, 0x19, 0x00, 0x0f, 0, "Zen 3"},
    {amd, 0x19, 0x20, 0x5f, 0, "Zen 3"},
    {amd, 0x19, 0x10, 0x1f, 0, "Zen 4"},
    {amd, 0x19, 0x60, 0xaf, 0, "Zen 4"},
    {amd, 0x1a, 0x00, 0x2f, 0, "Zen 5"},
    {amd, 0x1a, 0x40, 0x4f, 0, "Zen 5"},
    {amd, 0x1a, 0x60, 0x7f, 0, "Zen 5"},
};

static const struct {
    int implementer, first_part, last_part;
    const char *name;
} arm_designs[] = {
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

const char *x86_microarchitecture(const char *vendor, int family, int model, int stepping) {
    for (int i = 0; i < COUNT_OF(x86_designs); i++)
        if (strcmp(vendor, x86_designs[i].vendor) == 0 && family == x86_designs[i].family &&
            model >= x86_designs[i].first_model && model <= x86_designs[i].last_model &&
            stepping >= x86_designs[i].first_stepping)
            return x86_designs[i].name;
    return NULL;
}

const char *arm_microarchitecture(int implementer, int part) {
    for (int i = 0; i < COUNT_OF(arm_designs); i++)
        if (implementer == arm_designs[i].implementer && part >= arm_designs[i].first_part &&
            part <= arm_designs[i].last_part)
            return arm_designs[i].name;
    return NULL;
}

const char *arm_vendor(int implementer) {
    return implementer >= 0 && implementer < COUNT_OF(arm_vendors) ? arm_vendors[implementer]
                                                                   : NULL;
}
