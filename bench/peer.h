/* Other engines, and their ways to make a workload's call. */
#pragma once

#include "measure/workload.h"

enum { MAX_PEERS = 24 }; /* in one cell */

typedef struct peer peer;

typedef struct {
    const peer *which;
    int calls;                /* that one run of the graph makes */
    int threads;              /* that will share each run */
    const header_api *header; /* which may fill tables */
} peer_request;

/* One way of one engine. Where several have the same role, the report takes the fastest. */
struct peer {
    const char *role, *title;
    const char *way; /* what tells it from the others of its role, or "" */
    bool (*open)(variant *who, const peer_request *how, failure *why); /* sets `state` and `run` */
    void (*close)(variant *who);
    int calls; /* in a timed graph; 0: enough to hide the graph's own cost */

    /* If set, the graph that was checked is also the one that is timed, with this as its `run`. */
    thread_pool_work *timed_run;
    const void *details; /* for `open` */
};

typedef struct {
    peer each[MAX_PEERS];
    int count;
} peer_list;

/* Adds an engine's ways to make that call on that many threads, if it has any. */
typedef void peer_offer(peer_list *to, const workload *load, int threads);

/* An engine that is not installed has only its name. */
typedef struct {
    const char *name;
    const char *(*start)(failure *why); /* its version; NULL if it cannot be a fair baseline */
    peer_offer *offers[2];              /* one for each operation that it has */
} peer_engine;

enum { PEER_ENGINE_COUNT = 4 };
extern const peer_engine peer_engines[PEER_ENGINE_COUNT];
