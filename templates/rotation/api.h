/* The rotation's public calls. */
#pragma once

#include "../front/types.h"

/* What is wrong with a spec, in a sentence that names the field, or NULL if nothing is. */
static inline const char *rope_spec_fault(const rope_spec *spec);

/* The memory that rope_init can use for a table of angles: 0 unless a tabled kernel won. */
static inline size_t rope_table_bytes(const rope_spec *spec);

/* Picks the kernels for this spec and CPU. `table` is NULL or rope_table_bytes(spec) bytes that
 * live as long as the plan; without it, and beyond it, angles are computed on the fly. */
static inline rope_status rope_init(rope_plan *plan, const rope_spec *spec, void *table);

/* Does a whole call, or share `ith` of `nth`. On an error, nothing has been written. */
static inline rope_status rope_apply(const rope_plan *plan, const rope_args *args);
static inline rope_status rope_apply_part(const rope_plan *plan, const rope_args *args, int ith,
                                          int nth);

/* Why rope_apply would refuse a call, in a sentence that names the field, or NULL. */
static inline const char *rope_args_fault(const rope_plan *plan, const rope_args *args);

/* Writes the rows of `table`, whose memory must be writable, for positions from `start` on. */
static inline rope_status rope_fill_table(const rope_plan *plan, const rope_table *table,
                                          int64_t start);

/* Writes `rows` rows of the classic sinusoidal embedding. Reads dtype, base, head_dim (a row's
 * even width, without limit) and layout: sines before cosines, in halves or alternating. */
static inline rope_status rope_fill_sinusoidal(const rope_spec *given, void *dst, int64_t start,
                                               int64_t rows);

/* Copies a Q or K projection (or its bias, or a norm's weight), heads * head_dim rows of row_bytes
 * each, from the spec's layout into another. Attention scores stay the same. */
static inline rope_status rope_convert_layout(const rope_spec *spec, rope_layout to, void *dst,
                                              const void *src, int heads, size_t row_bytes);

/* The kernel that would run this call's first tensor. */
static inline const char *rope_kernel_name(const rope_plan *plan, const rope_args *args);
