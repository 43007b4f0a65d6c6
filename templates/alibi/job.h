/* What passes between rope_alibi_apply and its kernels. A kernel's key is its dtype, and its size
 * is a call's rows: tokens times heads. */
#pragma once

#include "../common/intrinsics.h"

/* Some heads of one token. Strides count bytes. */
typedef struct rope_alibi_job {
    const char *src;
    char *dst;
    ptrdiff_t src_head, dst_head;
    int heads, keys;
    uint32_t position;
    const float *slopes;
} rope_alibi_job;
