/* What ggml's CPU library exports but does not declare in an installed header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct ggml_tensor;

struct ggml_compute_params {
    int ith, nth;
    size_t work_bytes;
    void *work, *pool;
    bool use_ref; /* the caller wants ggml's reference code, to test other code against */
};

typedef void ggml_forward(const struct ggml_compute_params *params, struct ggml_tensor *node);

ggml_forward ggml_compute_forward_rope, ggml_compute_forward_rope_back;
