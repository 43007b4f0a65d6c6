#include "host/identity.h"

#if defined(__x86_64__) || defined(__i386__)
#include "base/memory.h"

#include <cpuid.h>
#include <string.h>

const char *cpuid_hypervisor(void) {
    static const struct {
        const char *signature, *name;
    } hypervisors[] = {
        {"KVMKVMKVM", "KVM"},         {"Linux KVM Hv", "KVM"},   {"Microsoft Hv", "Hyper-V"},
        {"VMwareVMware", "VMware"},   {"XenVMMXenVMM", "Xen"},   {"VBoxVBoxVBox", "VirtualBox"},
        {"TCGTCGTCGTCG", "QEMU TCG"}, {"bhyve bhyve ", "bhyve"},
    };
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    const bool is_guest = ecx >> 31;
    if (!is_guest)
        return "none";
    unsigned signature[4] = {0}; /* twelve characters and a NUL */
    __cpuid(0x40000000, eax, signature[0], signature[1], signature[2]);
    for (int i = 0; i < COUNT_OF(hypervisors); i++)
        if (strcmp((const char *)signature, hypervisors[i].signature) == 0)
            return hypervisors[i].name;
    return "unknown hypervisor";
}

core_type cpuid_amd_core_type(void) {
    static const core_type types[16] = {CORE_TYPE_PERFORMANCE, CORE_TYPE_EFFICIENCY,
                                        CORE_TYPE_LOW_POWER};
    const unsigned extended_topology = 0x80000026, heterogeneous_cores = 1U << 30;
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid_count(extended_topology, 0, &eax, &ebx, &ecx, &edx))
        return CORE_TYPE_UNKNOWN;
    return eax & heterogeneous_cores ? types[ebx >> 28] : CORE_TYPE_UNKNOWN;
}
#else
const char *cpuid_hypervisor(void) { return NULL; }

core_type cpuid_amd_core_type(void) { return CORE_TYPE_UNKNOWN; }
#endif
