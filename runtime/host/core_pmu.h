/* On a hybrid CPU, each kind of core has a performance monitoring unit (PMU) of its own, and an
 * event that is opened on one counts nothing on the others. */
#pragma once

typedef struct {
    char name[64]; /* such as "cpu_atom"; "" unless the machine has several core PMUs */
    unsigned type; /* Linux's number for it */
    int cpu_number;
} core_pmu;

/* The PMU of a logical CPU, among those in `devices` (/sys/bus/event_source/devices). */
core_pmu core_pmu_find(const char *devices, int cpu_number);
