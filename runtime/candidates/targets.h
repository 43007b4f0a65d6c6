/* Which instruction sets a compiler can build and this CPU can run, found by trying. */
#pragma once

#include "candidates/build.h"

#define MAX_TARGETS 16

typedef enum {
    TARGET_USABLE,
    TARGET_ABSENT,  /* the CPU or the OS lacks it */
    TARGET_TOO_OLD, /* the compiler does not know it */
    TARGET_CAPPED,  /* above the ceiling that the user set */
    TARGET_FAILED   /* it did not compile or was wrong, so the header leaves it out */
} target_status;

typedef struct {
    char name[32];
    target_status status;
    char reason[240];
    const built_batch *base; /* its helpers and fallbacks */
} probed_target;

typedef struct {
    int count;
    probed_target each[MAX_TARGETS]; /* from portable C to the most preferred */
    char templates[32];              /* a digest of the generator's sources */
    build built;
} target_list;

/* `ceiling` is NULL or the name of the last target to use. */
bool targets_probe(target_list *found, const build_context *builder, const compiler *cc,
                   const char *ceiling, failure *why);
void targets_free(target_list *found);

probed_target *targets_find(target_list *found, const char *name);

/* [{"name", "status", "reason"}] */
json *targets_record(const target_list *found);
