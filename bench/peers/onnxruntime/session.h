/* A graph of ONNX Runtime's com.microsoft operators, on one thread, over the caller's buffers. */
#pragma once

#include "base/failure.h"
#include "common/types.h"

#include <onnxruntime_c_api.h>

enum { MAX_RANK = 4, MAX_PORTS = 8, NAME_BYTES = 24 };

typedef struct {
    ONNXTensorElementDataType type;
    size_t rank;
    int64_t sizes[MAX_RANK];
} port_shape;

/* A graph's inputs, or its outputs. */
typedef struct {
    size_t count;
    char names[MAX_PORTS][NAME_BYTES];
    const char *name_list[MAX_PORTS];
    port_shape shapes[MAX_PORTS];
    OrtValue *values[MAX_PORTS];
} ports;

/* Start with zeros, add the nodes and the ports, open it, and then run it any number of times. */
typedef struct {
    ports inputs, outputs;
    OrtGraph *graph;
    OrtSession *opened;
} session;

typedef struct {
    const char *name;
    int64_t value;
} attribute;

/* Each list ends at its first NULL name. An input that is left out is "". */
typedef struct {
    const char *type;
    const char *inputs[12], *outputs[4];
    attribute attributes[4];
} node;

ONNXTensorElementDataType port_type(rope_dtype dtype);

/* Returns the port's index, by which `port_bind` gives it another buffer. */
size_t port_add(ports *to, const char *name, port_shape shape, const void *data);
void port_bind(ports *of, size_t index, const void *data);

void session_add(session *self, const node *one);
bool session_open(session *self, failure *why);
void session_run(session *self);
void session_close(session *self); /* whether or not it could be opened */
