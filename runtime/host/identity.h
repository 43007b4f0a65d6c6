/* Which CPU this is. */
#pragma once

#include "base/json.h"

/* Adds cpu, vendor, family, model, stepping, implementer, part and microarchitecture to `record`,
 * from one logical CPU's paragraph in the text of /proc/cpuinfo. What it lacks is null. */
void identity_describe(json *record, const char *cpuinfo, int cpu_number);
