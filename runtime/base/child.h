/* Child processes with deadlines. None outlives the call that started it. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

#define CHILD_MAX_WORDS 32

typedef enum {
    CHILD_NOT_STARTED,
    CHILD_SUCCEEDED,
    CHILD_FAILED,  /* exited with a status other than 0 */
    CHILD_CRASHED, /* was ended by a signal */
    CHILD_TIMED_OUT
} child_end;

typedef struct {
    const char *argv[CHILD_MAX_WORDS]; /* a program to run; or, if empty, */
    void (*function)(void *context);   /* a function to call after a fork */
    void *context;
    double seconds; /* allowed */

    child_end end;
    double elapsed;
    char output[4096]; /* the start of what it printed */
    char cause[240];   /* unless it succeeded: one line on why not */
} child;

typedef struct {
    int parallel;      /* 0 is 1 */
    double last_start; /* on clock_now(); 0: start all */
    bool counts_progress;
    int at_least; /* this many start however late it is */
} child_limits;

/* From now on SIGINT, SIGTERM and SIGHUP make children_run fail, so that its callers clean up. */
void children_catch_signals(void);

/* Ends the program by the signal that was caught, if one was. */
void children_pass_on_signal(void);

/* Fails only if a signal came or no process could be made; see each child's `end`. */
bool children_run(child *children, int count, child_limits limits, failure *why);

/* Runs one child, and fails with "`what`: its cause" unless it succeeds. */
bool child_run(child *only, const char *what, failure *why);

/* The same for a function, whose changes to `*job` are copied back. */
bool child_call(void (*function)(void *job), void *job, size_t bytes, double seconds,
                const char *what, failure *why);

/* Within a child: ends it as timed out unless this is called again in time. */
void child_watchdog(double seconds);

/* Zeroed memory that children write and their parent reads. */
void *shared_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void shared_free(void *memory, size_t count, size_t size);
