/* The public types that all operations share. A zeroed field always means the default. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ROPE_ABI 3 /* changes whenever a struct of this header does */

typedef enum rope_status {
    ROPE_OK,
    ROPE_BAD_SPEC,      /* rope_spec_fault says which field */
    ROPE_NEEDS_SEQ_LEN, /* the frequencies depend on spec.seq_len, which is 0 */
    ROPE_BAD_ARGS,      /* rope_args_fault says which field */
    ROPE_BAD_POSITION,  /* beyond int32_t, spec.seq_len or the caller's table */
    ROPE_WRONG_BITS     /* rope_self_test: this build does not compute what was verified */
} rope_status;

/* The last two are ggml's blocks of 32 elements, for attention's cache. Each starts with an f16
 * scale. */
typedef enum rope_dtype {
    ROPE_DEFAULT_DTYPE,
    ROPE_F32,
    ROPE_F16,
    ROPE_BF16,
    ROPE_Q8_0, /* 32 signed bytes follow: element i is scale * byte i */
    ROPE_Q4_0  /* 16 bytes follow: i and i + 16 are scale * (byte i's low or high half - 8) */
} rope_dtype;

typedef enum rope_order {
    ROPE_BSHD, /* dense strides are [batch, token, head, element] */
    ROPE_BHSD  /* dense strides are [batch, head, token, element] */
} rope_order;

/* Strides count elements and may be negative; 0 is dense. */
typedef struct rope_strides {
    ptrdiff_t token, head, batch;
} rope_strides;
