/* A compiled header, as the runtime calls it. PROBED and PROBED_MACRO add the header's prefix. */
#pragma once

#ifndef PROBED
#include "../lib/kernel.h"
#define PROBED(name) rope_##name
#define PROBED_MACRO(name) ROPE_##name
#endif

/* The runtime and the header must agree on this before they share any struct. */
#define PROBED_LAYOUT                                                                              \
    {PROBED_MACRO(ABI),    sizeof(PROBED(spec)),   sizeof(PROBED(plan)),                           \
     sizeof(PROBED(args)), sizeof(PROBED(kernel)), sizeof(PROBED(job))}

typedef struct {
    size_t layout[6];
    int model_specs;
    const char *tuned_cpu, *tuned_microarchitecture, *tuned_compiler, *tuned_templates;
    PROBED(spec) (*model_spec)(int index);
    size_t (*table_bytes)(const PROBED(spec) * spec);
    PROBED(status) (*init)(PROBED(plan) * plan, const PROBED(spec) * spec, void *table);
    PROBED(status) (*apply_part)(const PROBED(plan) * plan, const PROBED(args) * args, int ith,
                                 int nth);
    PROBED(status) (*fill_table)(const PROBED(plan) * plan, const PROBED(table) * table,
                                 int64_t start);
    PROBED(status) (*fill_sinusoidal)(const PROBED(spec) * spec, void *dst, int64_t start,
                                      int64_t rows);
    PROBED(status) (*self_test)(void);
    const PROBED(kernel) * (*kernel_list)(size_t *count);
} header_api;
