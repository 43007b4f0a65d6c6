/* Why a call is refused. */
#pragma once

#include "types.h"

typedef struct rope_fault {
    rope_status status;
    const char *text; /* a sentence that names the field; NULL with ROPE_OK */
} rope_fault;

/* No text is no fault. */
static inline rope_fault rope_fault_of(rope_status status, const char *text) {
    const rope_fault fault = {text ? status : ROPE_OK, text};
    return fault;
}

/* The fields that say how many rows a call has. */
static inline const char *rope_counts_fault(int64_t tokens, int batch, rope_order order) {
    if (tokens < 0 || tokens > INT32_MAX)
        return "tokens must be from 0 to 2^31 - 1";
    if (batch < 0)
        return "batch is negative";
    return (unsigned)order > ROPE_BHSD ? "order is not a rope_order" : NULL;
}

static inline const char *rope_status_text(rope_status status) {
    static const char *const texts[] = {"ok",
                                        "the spec is not valid, or rope_init has not succeeded",
                                        "this scaling needs spec.seq_len",
                                        "the arguments are missing or contradict each other",
                                        "a position is out of range",
                                        "this build does not give the verified bits"};
    return (unsigned)status <= ROPE_WRONG_BITS ? texts[status] : "not a status";
}
