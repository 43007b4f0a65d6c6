/* Sets of events that are counted together. This is the one module that talks to PAPI. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Ordered by how much each says about an event that has several names. */
typedef enum { EVENTS_ABSENT, EVENTS_DENIED, EVENTS_IMPLAUSIBLE, EVENTS_OK } events_outcome;

typedef int event_set;

/* NULL, or why nothing at all can be counted. The text lasts until events_stop. */
const char *events_start(void);
void events_stop(void);
void events_library(char *name, size_t size);

/* There is a set to close only after EVENTS_OK. */
events_outcome event_set_open(event_set *set, const char *const *names, int count);
void event_set_close(event_set set);

/* Counts one run of `work`, giving a value for each name. */
events_outcome event_set_count(event_set set, void (*work)(void *), void *context,
                               long long *values);
