#include "measure/crew.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { APART = 128 }; /* bytes, so that the two counters share no prefetched line */

typedef struct {
    crew *team;
    int index;
    pthread_t thread;
} member;

struct crew {
    alignas(APART) atomic_uint started;
    crew_work *work; /* NULL: leave */
    void *context;
    alignas(APART) atomic_int pending;
    alignas(APART) placement where;
    atomic_bool pinned;
    member *members;
};

static void pin(crew *team, int index) {
    if (!host_pin(team->where.machine, team->where.core_kind, index))
        team->pinned = false;
}

static void *serve(void *argument) {
    const member *self = argument;
    crew *team = self->team;
    pin(team, self->index);
    for (unsigned done = 0;; done++) {
        atomic_fetch_sub_explicit(&team->pending, 1, memory_order_release);
        while (atomic_load_explicit(&team->started, memory_order_acquire) == done)
            continue;
        if (!team->work)
            return NULL;
        team->work(team->context, self->index, team->where.threads);
    }
}

static void await(crew *team) {
    while (atomic_load_explicit(&team->pending, memory_order_acquire))
        continue;
}

static void release(crew *team, crew_work *work, void *context) {
    team->work = work;
    team->context = context;
    atomic_store_explicit(&team->pending, team->where.threads - 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&team->started, 1, memory_order_release);
}

crew *crew_open(placement where) {
    crew *team = memset(memory_checked(aligned_alloc(APART, sizeof *team)), 0, sizeof *team);
    team->where = where;
    team->pinned = true;
    team->pending = where.threads - 1;
    team->members = memory_zeroed(where.threads, sizeof *team->members);
    for (int i = 1; i < where.threads; i++) {
        member *next = &team->members[i];
        *next = (member){.team = team, .index = i};
        memory_checked(pthread_create(&next->thread, NULL, serve, next) == 0 ? next : NULL);
    }
    pin(team, 0);
    await(team);
    return team;
}

void crew_close(crew *team) {
    release(team, NULL, NULL);
    for (int i = 1; i < team->where.threads; i++)
        pthread_join(team->members[i].thread, NULL);
    free(team->members);
    free(team);
}

bool crew_is_pinned(const crew *team) { return team->pinned; }

void crew_run(crew *team, crew_work *work, void *context) {
    if (team->where.threads == 1) {
        work(context, 0, 1);
        return;
    }
    release(team, work, context);
    work(context, 0, team->where.threads);
    await(team);
}
