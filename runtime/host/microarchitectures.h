/* Names for CPUs' identifying numbers. Each function gives NULL for numbers it does not know. */
#pragma once

const char *x86_microarchitecture(const char *vendor, int family, int model, int stepping);
const char *arm_microarchitecture(int implementer, int part);
const char *arm_vendor(int implementer);
