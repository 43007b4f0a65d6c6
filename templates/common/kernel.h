/* An operation's list of kernels, and how a plan chooses from it. */
#pragma once

#include "types.h"

#define ROPE_KEY_FIELDS 6
#define ROPE_SCHEDULE_FIELDS 6
#define ROPE_ANY (-1)       /* in a key: the kernel takes any value */
#define ROPE_MAX_CHOICES 10 /* kernels that a plan holds for one kind of call */
#define ROPE_IF_TUNED 2     /* from `supported`: it runs here, but untuned the next one is better */

/* An instruction set. */
typedef struct rope_target {
    int (*supported)(void);
} rope_target;

typedef void rope_function(void);

/* One row of a list. Its operation knows the types of `run` and `helpers`, and names the fields of
 * `key` and `schedule`. */
typedef struct rope_kernel {
    const char *name;
    rope_function *run;
    const rope_target *target;
    const void *helpers;                /* the target's other routines for this operation */
    int key[ROPE_KEY_FIELDS];           /* the problem that it solves */
    int schedule[ROPE_SCHEDULE_FIELDS]; /* the axes that are read at run time */
    int64_t min_size, max_size;         /* of the calls that it serves; from 0: a fallback */
    int cpu; /* in a header for several CPUs, the one that it won on; 0: any */
} rope_kernel;

/* Best first: the winners, then the fallbacks from the widest target to portable C. */
typedef struct rope_kernel_list {
    const rope_kernel *first, *end;
} rope_kernel_list;

/* The kernels that a plan uses for one kind of call: best first, and ending with NULL unless the
 * array is full. The last serves every size. */
typedef struct rope_choices {
    const rope_kernel *kernels[ROPE_MAX_CHOICES];
} rope_choices;

typedef struct rope_chooser {
    rope_kernel_list list;
    int cpu, portable;
    const rope_target *asked; /* the last target, since asking may trap to a hypervisor */
    int answer;
} rope_chooser;

static inline int rope_is_fallback(const rope_kernel *kernel) { return kernel->min_size == 0; }

static inline int rope_key_fits(const rope_kernel *kernel, const int *key) {
    for (int i = 0; i < ROPE_KEY_FIELDS; i++)
        if (kernel->key[i] != key[i] && kernel->key[i] != ROPE_ANY)
            return 0;
    return 1;
}

static inline int rope_may_run(rope_chooser *chooser, const rope_kernel *kernel) {
    if (chooser->portable)
        return rope_is_fallback(kernel) && kernel->target == chooser->list.end[-1].target;
    if (kernel->cpu && kernel->cpu != chooser->cpu)
        return 0;
    if (chooser->asked != kernel->target) {
        chooser->asked = kernel->target;
        chooser->answer = kernel->target->supported();
    }
    return chooser->answer == ROPE_IF_TUNED ? !rope_is_fallback(kernel) : chooser->answer;
}

/* Whether the first `count` choices take every call that this kernel would. */
static inline int rope_is_hidden(const rope_kernel *kernel, const rope_choices *by, int count) {
    int64_t size = kernel->min_size; /* the smallest that is not known to be taken */
    for (int i = 0; i < count; i++)
        if (by->kernels[i]->min_size <= size && size <= by->kernels[i]->max_size) {
            if (by->kernels[i]->max_size >= kernel->max_size)
                return 1;
            size = by->kernels[i]->max_size + 1;
            i = -1;
        }
    return 0;
}

/* Appends a kernel if it would get any call. The last place is kept for a fallback. */
static inline void rope_offer(rope_choices *choices, const rope_kernel *kernel) {
    int count = 0;
    while (count < ROPE_MAX_CHOICES - 1 && choices->kernels[count])
        count++;
    if (rope_is_fallback(kernel) ||
        (count < ROPE_MAX_CHOICES - 1 && !rope_is_hidden(kernel, choices, count)))
        choices->kernels[count] = kernel;
}

/* Goes on from `kernel` in the list. Appends the winners that fit the key and this CPU, and then
 * the first such fallback. */
static inline void rope_choose_from(const rope_kernel *kernel, rope_choices *choices,
                                    rope_chooser *chooser, const int *key) {
    for (; kernel < chooser->list.end; kernel++)
        if (rope_key_fits(kernel, key) && rope_may_run(chooser, kernel)) {
            rope_offer(choices, kernel);
            if (rope_is_fallback(kernel))
                return;
        }
}

static inline void rope_choose(rope_choices *choices, rope_chooser *chooser, const int *key) {
    rope_choose_from(chooser->list.first, choices, chooser, key);
}

/* Makes one kernel take every call, to check it or to time it. */
static inline void rope_force(rope_choices *choices, const rope_kernel *kernel) {
    choices->kernels[0] = kernel;
    choices->kernels[1] = NULL;
}

static inline const rope_kernel *rope_kernel_for(const rope_choices *choices, int64_t size) {
    const rope_kernel *const *choice = choices->kernels;
    const rope_kernel *const *last = choice + ROPE_MAX_CHOICES - 1;
    while ((size < (*choice)->min_size || size > (*choice)->max_size) && choice < last && choice[1])
        choice++;
    return *choice;
}

/* The fallback, unless a kernel was forced. */
static inline const rope_kernel *rope_last_kernel(const rope_choices *choices) {
    return rope_kernel_for(choices, -1);
}
