/* Pinned threads that share each call and spin between calls, as an engine's pool does. */
#pragma once

#include "host/host.h"

typedef struct {
    const host *machine;
    int core_kind;
    int threads;
} placement;

typedef struct thread_pool thread_pool;
typedef void thread_pool_work(void *context, int ith, int nth);

/* For a child process: the calling thread is member 0, and ends the process if threads fail. */
thread_pool *thread_pool_open(placement where);
void thread_pool_close(thread_pool *pool);

bool thread_pool_is_pinned(const thread_pool *pool);
int thread_pool_size(const thread_pool *pool); /* 1 for NULL */

/* Returns when every member has done its part. With no pool, the caller does it all. */
void thread_pool_run(thread_pool *pool, thread_pool_work *work, void *context);
