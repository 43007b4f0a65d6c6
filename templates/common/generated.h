/* What the generator defines at the end of the header, beside each operation's list of kernels. */
#pragma once

#include "kernel.h"

/* Which of the header's CPUs this is, from 1; 0 for any other, and in a header for one CPU. */
static inline int rope_cpu_number(void);

static inline rope_chooser rope_chooser_of(rope_kernel_list list, int portable) {
    const rope_chooser chooser = {list, portable ? 0 : rope_cpu_number(), portable, NULL, 0};
    return chooser;
}
