#include "measure/thread_pool.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum { APART = 128 }; /* bytes, so that the two counters share no prefetched line */

typedef struct {
    thread_pool *pool;
    int index;
    pthread_t thread;
} member;

struct thread_pool {
    alignas(APART) atomic_uint started;
    thread_pool_work *work; /* NULL: leave */
    void *context;
    alignas(APART) atomic_int pending;
    alignas(APART) placement where;
    atomic_bool pinned;
    member *members;
};

static void pin(thread_pool *pool, int index) {
    if (!host_pin(pool->where.machine, pool->where.core_kind, index))
        pool->pinned = false;
}

static void *serve(void *argument) {
    const member *self = argument;
    thread_pool *pool = self->pool;
    pin(pool, self->index);
    for (unsigned done = 0;; done++) {
        atomic_fetch_sub_explicit(&pool->pending, 1, memory_order_release);
        while (atomic_load_explicit(&pool->started, memory_order_acquire) == done)
            continue;
        if (!pool->work)
            return NULL;
        pool->work(pool->context, self->index, pool->where.threads);
    }
}

static void await(thread_pool *pool) {
    while (atomic_load_explicit(&pool->pending, memory_order_acquire))
        continue;
}

static void release(thread_pool *pool, thread_pool_work *work, void *context) {
    pool->work = work;
    pool->context = context;
    atomic_store_explicit(&pool->pending, pool->where.threads - 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&pool->started, 1, memory_order_release);
}

thread_pool *thread_pool_open(placement where) {
    thread_pool *pool = memset(memory_checked(aligned_alloc(APART, sizeof *pool)), 0, sizeof *pool);
    pool->where = where;
    pool->pinned = true;
    pool->pending = where.threads - 1;
    pool->members = memory_zeroed(where.threads, sizeof *pool->members);
    for (int i = 1; i < where.threads; i++) {
        member *next = &pool->members[i];
        *next = (member){.pool = pool, .index = i};
        memory_checked(pthread_create(&next->thread, NULL, serve, next) == 0 ? next : NULL);
    }
    pin(pool, 0);
    await(pool);
    return pool;
}

void thread_pool_close(thread_pool *pool) {
    release(pool, NULL, NULL);
    for (int i = 1; i < pool->where.threads; i++)
        pthread_join(pool->members[i].thread, NULL);
    free(pool->members);
    free(pool);
}

bool thread_pool_is_pinned(const thread_pool *pool) { return pool->pinned; }

int thread_pool_size(const thread_pool *pool) { return pool ? pool->where.threads : 1; }

void thread_pool_run(thread_pool *pool, thread_pool_work *work, void *context) {
    if (!pool || pool->where.threads == 1) {
        work(context, 0, 1);
        return;
    }
    release(pool, work, context);
    work(context, 0, pool->where.threads);
    await(pool);
}
