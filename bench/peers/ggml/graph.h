/* A graph of ggml's CPU backend, on one thread, over the caller's buffers. */
#pragma once

#include "common/types.h"

#include <ggml-cpu.h>
#include <ggml.h>

typedef struct ggml_tensor tensor;

typedef struct {
    struct ggml_context *context; /* which allocates no tensor's data */
    struct ggml_cgraph *nodes;
    struct ggml_cplan plan;
} graph;

enum ggml_type graph_type(rope_dtype dtype);

/* Open it, add up to that many tensors, plan it, and then run it any number of times. */
graph graph_open(size_t tensors);
void graph_plan(graph *self);
void graph_run(graph *self);
void graph_close(graph *self);

/* Makes a node overwrite its first source, as ggml's allocator would. ggml's _inplace functions
 * make views instead, which it does not fuse. */
tensor *graph_in_place(tensor *result);
