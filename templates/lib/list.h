/* The one thing that the generator adds to lib/. */
#pragma once

#include "kernel.h"

/* Every kernel, best first: winners, then general kernels from the widest to the portable. */
static inline const rope_kernel *rope_kernel_list(size_t *count);
