/* One way of doing a cell's call, or a floor under it. */
#pragma once

#include "stage.h"

/* What its output must be before it is timed. */
typedef enum {
    EXPECT_NOTHING, /* it computes nothing that could be wrong */
    EXPECT_SAME,    /* the input, unchanged */
    EXPECT_EXACT,   /* the reference, to a few roundings, at every position */
    EXPECT_ROUGHLY, /* the reference, to a percent, at the nearest position */
} expectation;

typedef struct contender contender;
struct contender {
    const char *role;  /* the table's column */
    char variant[256]; /* the compiler or the header, where a role has several */
    expectation expect;
    bool stands_still; /* every call is at the same positions */
    int threads;       /* 0 is 1 */
    int calls;         /* that one `run` makes; 0 is 1 */
    stage *on;
    void *state;
    void (*run)(void *self, int ith, int nth);
    void (*close)(contender *self); /* may be NULL */
};

/* An engine. Its file is built with or without it, and then leaves all but `role` NULL. */
typedef struct {
    const char *role;
    /* Its version; or NULL, if it cannot be a fair baseline. */
    const char *(*start)(failure *why);
    bool (*can_do)(const stage *on);
    /* Sets `state`, `run` and `close`, for a graph of self->calls calls. */
    bool (*open)(contender *self, failure *why);
    int calls; /* in a timed graph; 0: as stage_calls_per_graph says */
} peer;

extern const peer ggml_peer, onnxruntime_peer, openvino_peer;
