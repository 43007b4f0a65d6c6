/* The rotation in long double. It shares nothing with the kernels but the types of their calls. */
#pragma once

#include "check/expected.h"

/* What a rotated element may be off by, beyond its final rounding, in units of its pair's length.
 * A norm adds (width / 32 + 8) * 2^-24. */
#define NEAR_POSITION (1 << 24)
#define NEAR_BOUND 5e-7
#define FAR_BOUND 1.5e-6

typedef struct {
    const rope_spec *spec;
    real turns[ROPE_MAX_PAIRS]; /* full circles for each step of the position */
    int axis[ROPE_MAX_PAIRS];
    real gain;
} reference;

/* `spec` has its defaults spelled out. */
void reference_init(reference *truth, const rope_spec *spec);

real reference_turns(real base, int pair, int pairs);
void reference_angle(real turns, int64_t position, real *cosine, real *sine);

/* What one token's rows are rotated by. */
typedef struct {
    const rope_spec *spec;
    real cosine[ROPE_MAX_PAIRS], sine[ROPE_MAX_PAIRS];
    double gain, bound;
    int pairs; /* that rotate */
} token_angles;

/* For a token at these positions, one an axis; or at this row, if the call has a table. */
void reference_token(token_angles *token, const reference *truth, const rope_args *args,
                     const int64_t positions[ROPE_MAX_AXES], int64_t table_row);

/* What the call makes of one row of the tensor. */
expected_row *reference_row(const token_angles *token, const rope_tensor *tensor,
                            const void *input);
