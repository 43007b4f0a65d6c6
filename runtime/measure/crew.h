/* Pinned threads that share each call and spin between calls, as an engine's pool does. */
#pragma once

#include "host/host.h"

typedef struct {
    const host *machine;
    int core_kind;
    int threads;
} placement;

typedef struct crew crew;
typedef void crew_work(void *context, int ith, int nth);

/* For a child process: the calling thread is member 0, and ends the process if threads fail. */
crew *crew_open(placement where);
void crew_close(crew *team);

bool crew_is_pinned(const crew *team);

/* Returns when every member has done its part. */
void crew_run(crew *team, crew_work *work, void *context);
