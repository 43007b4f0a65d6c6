/* Who takes part in a cell, and how each makes its call. Peers have their own files. */
#pragma once

#include "headers.h"
#include "rivals.h"

#define MAX_CONTENDERS (MAX_HEADERS + 18)

/* The roles that --against chooses from. */
typedef enum {
    ROLE_FLOOR,
    ROLE_CONVERT,
    ROLE_TURN,
    ROLE_PLAIN,
    ROLE_WARM,
    ROLE_PASSES,
    ROLE_GGML,
    ROLE_ONNXRUNTIME,
    ROLE_OPENVINO,
    ROLES
} role;

extern const char *const role_names[ROLES];

typedef struct {
    contender members[MAX_CONTENDERS];   /* the first is ours, which every ratio refers to */
    const peer *engines[MAX_CONTENDERS]; /* for a member that is a peer, and not opened yet */
    int count;
    const char *kernel; /* that ours runs */
} lineup;

/* The shelf must hold a header for the stage's shape. `roles` has a bit for each role wanted. */
void lineup_open(lineup *all, stage *on, const header_shelf *shelf, rivals *field, unsigned roles);
void lineup_close(lineup *all);
