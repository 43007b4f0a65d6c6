/* The truth, in long double. It shares nothing with the kernels but the spec's type. */
#pragma once

#include "lib/api.h"

typedef long double real;

typedef struct {
    real turns[ROPE_MAX_PAIRS]; /* a position */
    int axis[ROPE_MAX_PAIRS];
    real gain;
} reference;

/* `spec` has its defaults spelled out. */
void reference_init(reference *truth, const rope_spec *spec);

void reference_angle(real turns, int64_t position, real *cosine, real *sine);
real reference_turns(real base, int pair, int pairs);
real reference_alibi_slope(const rope_spec *spec, int head);
