/* What the generator adds to lib/. */
#pragma once

#include "kernel.h"

/* Every kernel, best first: winners, then general kernels from the widest to the portable. */
static inline const rope_kernel *rope_kernel_list(size_t *count);

/* Which of the header's CPUs this is, from 1; 0 for any other, and in a header for one CPU. */
static inline int rope_cpu_number(void);
