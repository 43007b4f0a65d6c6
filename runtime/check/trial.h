/* One call for the gate to check, drawn at random and laid out between guard pages. */
#pragma once

#include "lib/kernel.h"

#include <stdbool.h>

/* Strides count elements, and are the true ones even where the call leaves them out. */
typedef struct {
    char *memory; /* the whole buffer */
    size_t bytes;
    char *data; /* the first row */
    rope_dtype dtype;
    ptrdiff_t head, token, batch;
} view;

typedef struct {
    view src, dst;
    int width, offset; /* of a row, and of its rotated slice */
    const int64_t *slots;
} trial_tensor;

typedef struct {
    rope_args args;
    rope_table table;
    trial_tensor tensors[2];
    int batch, parts;
    const int64_t *positions; /* [axis, sequence, token], whichever way the call gives them */
} trial;

typedef struct {
    const rope_spec *spec; /* with its defaults spelled out */
    rope_op family;
    bool mixed; /* in a prologue, Q may be plain */
    int number; /* the trials' styles go round with it */
    int tokens; /* not 0: a dense call of this size, with the spec's heads */
} trial_request;

/* Its buffers last until arena_release. */
void trial_draw(trial *drawn, trial_request request, uint64_t *random);

static inline char *view_row(const view *of, int sequence, int64_t token, int head) {
    return of->data + (sequence * of->batch + token * of->token + head * of->head) *
                          rope_dtype_bytes(of->dtype);
}
