/* Attention's public calls. On an error nothing has been written, and every thread gets the same
 * status: ROPE_BAD_SPEC for a spec or a plan, ROPE_BAD_POSITION for a position (of a hidden cell
 * too) that is not below the rotation's seq_len, and ROPE_BAD_ARGS for the rest. */
#pragma once

#include "types.h"

static inline rope_status rope_attention_init(rope_attention_plan *plan,
                                              const rope_attention_spec *spec);

/* The scratch that a call on `nth` threads needs; 0 if the plan or a count is not valid. It reads
 * only `tokens` and `keys`, and is also enough for fewer tokens, keys or threads. */
static inline size_t rope_attention_scratch(const rope_attention_plan *plan,
                                            const rope_attention_args *args, int nth);

/* Does a whole call, or a whole step, on one thread. */
static inline rope_status rope_attend(const rope_attention_plan *plan,
                                      const rope_attention_args *args);

/* The same bits on `nth` threads. Each makes these calls in this order, with the same arguments,
 * and all wait for each other in between. Only a step needs rope_attend_store and its wait. */
static inline rope_status rope_attend_store(const rope_attention_plan *plan,
                                            const rope_attention_args *args, int ith, int nth);
static inline rope_status rope_attend_part(const rope_attention_plan *plan,
                                           const rope_attention_args *args, int ith, int nth);
static inline rope_status rope_attend_merge(const rope_attention_plan *plan,
                                            const rope_attention_args *args, int ith, int nth);

/* What is wrong, in a sentence that starts with the field's name, or NULL if nothing is. */
static inline const char *rope_attention_spec_fault(const rope_attention_spec *spec);
static inline const char *rope_attention_args_fault(const rope_attention_plan *plan,
                                                    const rope_attention_args *args, int nth);

/* The kernel that would run this call, or "none". It needs no scratch. */
static inline const char *rope_attention_kernel_name(const rope_attention_plan *plan,
                                                     const rope_attention_args *args);

/* The pairs of a query row and a cell that rope_attend_part goes through, not counting what a mask
 * lets it skip; -1 for a call that is not valid. It needs no scratch. */
static inline int64_t rope_attention_work(const rope_attention_plan *plan,
                                          const rope_attention_args *args, int ith, int nth);
