/* Which of a machine's cores share a design, and which design is fastest. Pure functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What an x86 hybrid says of each core, from the slowest up. */
typedef enum {
    CORE_TYPE_UNKNOWN,
    CORE_TYPE_LOW_POWER,
    CORE_TYPE_EFFICIENCY,
    CORE_TYPE_PERFORMANCE
} core_type;

/* Signs of a core's speed, the most trusted first. They rank designs and never split one. */
enum { SPEED_CAPACITY, SPEED_HWLOC_RANK, SPEED_MHZ, SPEED_SIGNS };

/* What is known of one logical CPU. An unknown is 0. */
typedef struct {
    core_type type;
    long long arm_part; /* any number that tells Arm designs apart */
    size_t l1d_bytes, l2_bytes;
    bool has_l3;
    int speed[SPEED_SIGNS]; /* larger is faster */
} core_facts;

typedef struct {
    int count;
    int *of_cpu; /* each CPU's design, with 0 for the fastest; the caller frees it */
    bool ranked; /* false if the order of some designs is a guess */
} core_designs;

/* The type for a value of hwloc's CoreType. */
core_type core_type_named(const char *name);

core_designs core_designs_find(const core_facts *cpus, int count);

/* A new string, as host_kind_name describes it. */
char *core_design_name(const core_designs *designs, int design);
