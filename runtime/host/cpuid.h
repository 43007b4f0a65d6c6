/* What only x86's CPUID instruction tells. */
#pragma once

#include "host/core_designs.h"

/* "none", the hypervisor's name, or NULL on another architecture. */
const char *cpuid_hypervisor(void);

/* The type of the core that runs the caller. Unknown unless the CPU is an AMD hybrid. */
core_type cpuid_amd_core_type(void);
