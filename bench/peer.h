/* Another engine's way to make a workload's call. */
#pragma once

#include "measure/workload.h"

/* Its file is built with or without the engine, and without it sets only the names. */
typedef struct {
    const char *name, *title;
    const char *(*start)(failure *why); /* its version; NULL if it cannot be a fair baseline */
    bool (*can_do)(const workload *load);
    /* Sets `state` and `run`, for a graph of `calls` calls. The header may fill tables. */
    bool (*open)(variant *self, int calls, const header_api *header, failure *why);
    void (*close)(variant *self);
    int calls; /* in a timed graph; 0: enough to hide the graph's own cost */
} peer;

extern const peer ggml_peer, onnxruntime_peer, openvino_peer;
