/* Which CPU this is. */
#pragma once

#include "base/json.h"
#include "host/core_designs.h"

/* Adds cpu, vendor, family, model, stepping, implementer, part and microarchitecture to `record`,
 * from one logical CPU's paragraph in the text of /proc/cpuinfo. What it lacks is null. */
void identity_describe(json *record, const char *cpuinfo, int cpu_number);

/* Names for CPUs' identifying numbers. Each function gives NULL for numbers it does not know. */
const char *x86_microarchitecture(const char *vendor, int family, int model, int stepping);
const char *arm_microarchitecture(int implementer, int part);
const char *arm_vendor(int implementer);

/* From x86's CPUID instruction: "none", the hypervisor's name, or NULL on another architecture. */
const char *cpuid_hypervisor(void);

/* The type of the core that runs the caller. Unknown unless the CPU is an AMD hybrid. */
core_type cpuid_amd_core_type(void);
