/* A compiled header, as the runtime calls it. probe.c.j2 defines `probed_header`. */
#pragma once

#include "common/kernel.h"
#include "front/types.h"
#include "operations.h"

#define PROBE_INDEX(name) OPERATION_##name,
enum { ROPE_OPERATIONS(PROBE_INDEX) OPERATION_COUNT };

typedef struct {
    int model_specs, model_layers;
    const char *tuned_cpu, *tuned_microarchitecture, *tuned_compiler, *tuned_templates;
    rope_spec (*model_spec)(int index);
    int (*layer_spec)(int layer);
    rope_status (*self_test)(void);
    struct {
        const void *calls; /* the struct of the operation's probe.h */
        rope_kernel_list (*kernels)(void);
    } operations[OPERATION_COUNT];
} header_api;
