/* The floors, the plain loops and the peers that this machine can offer. */
#pragma once

#include "base/json.h"
#include "contender.h"
#include "measure/baselines.h"
#include "native/passes.h"

enum { MAX_BUILDERS = 2, PEER_COUNT = 3 };

/* One compiler's builds. */
typedef struct {
    compiler cc;
    baselines loops; /* the plain loop is the last one asked for */
    const native_passes *passes;
    rope_spec plain_spec;
} builder;

typedef struct {
    const workshop *shop;
    builder builders[MAX_BUILDERS];
    int builder_count;
    const peer *peers[PEER_COUNT];
    int peer_count;
    json *record; /* for each compiler and peer, its version or why it is missing */
} rivals;

/* Uses `gcc` and `clang`, or the newest clang-N. A missing one is recorded, but both are an error.
 */
bool rivals_open(rivals *field, const workshop *shop, failure *why);
void rivals_close(rivals *field);

/* Builds the plain loop for the stage's rows. It is NULL if the compiler lacks the type. */
const baselines *rivals_plain(rivals *field, int builder_index, const stage *on);
