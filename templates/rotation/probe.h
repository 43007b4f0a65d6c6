/* The rotation's public calls, as the runtime reaches them in a compiled header. */
#pragma once

#include "../front/types.h"

typedef struct {
    size_t (*table_bytes)(const rope_spec *spec);
    rope_status (*init)(rope_plan *plan, const rope_spec *spec, void *table);
    rope_status (*apply_part)(const rope_plan *plan, const rope_args *args, int ith, int nth);
    const char *(*args_fault)(const rope_plan *plan, const rope_args *args);
    const char *(*kernel_name)(const rope_plan *plan, const rope_args *args);
    rope_status (*fill_table)(const rope_plan *plan, const rope_table *table, int64_t start);
    rope_status (*fill_sinusoidal)(const rope_spec *spec, void *dst, int64_t start, int64_t rows);
    rope_status (*convert_layout)(const rope_spec *spec, rope_layout to, void *dst, const void *src,
                                  int heads, size_t row_bytes);
    rope_status (*apply)(const rope_plan *plan, const rope_args *args);
} rotation_calls;

#ifdef PROBE_EXPORTS
static const rotation_calls probed_rotation = {
    rope_table_bytes,     rope_init,           rope_apply_part,
    rope_args_fault,      rope_kernel_name,    rope_fill_table,
    rope_fill_sinusoidal, rope_convert_layout, rope_apply};
#endif
