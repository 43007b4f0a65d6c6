/* The descriptor of an operation. The tuner, the results and the benchmark know nothing else of it.
 * docs/architecture.md says how to add one. */
#pragma once

#include "check/header_gate.h"
#include "measure/baselines.h"
#include "model/model.h"

enum { MAX_SIZES = 8, MAX_TOKENS = 1 << 20, MAX_THREADS = 1024, MAX_OPERATION_WORDS = 8 };

typedef struct operation operation;

/* The sizes of call that are tuned apart, ascending. */
typedef struct {
    int each[MAX_SIZES];
    int count;
} size_list;

/* What is fixed by the model and the engine, while a schedule is searched. */
typedef struct {
    const operation *op;
    json *record;  /* {"operation", "key", "shape", "unit", "spec"}; docs/results.md has them */
    void *details; /* the operation's own, for its trials and its workload */
    size_list sizes;
} problem;

/* In the order in which a short budget is spent. */
typedef struct {
    problem *each;
    int count;
} problem_list;

typedef struct {
    const operation *op;
    const model *model;
    unsigned words;           /* bit i: --ops has the operation's word i; 0: its default */
    unsigned dtypes, layouts; /* a bit for each value of the enum */
    unsigned cache_dtypes;    /* likewise */
    size_list tokens, keys;   /* empty unless the option was given */
    int threads;              /* that will share each call */
    bool brief;               /* the budget is short, so the defaults should ask for less */
    failure *refusal;         /* for what was asked and cannot be had */
} problem_request;

typedef struct {
    const char *name;
    const char *model;     /* a preset or shape flags, as `ropetune tune` takes them */
    const char *tuned_as;  /* the shape whose header serves this one; NULL: its own */
    int q_heads, kv_heads; /* in place of the model's, unless q_heads is 0 */
} bench_shape;

/* What `make bench` times. A cell is named JOB/SHAPE/A/B/SIZE/MEMORY, where A and B are values of
 * two options of `ropetune tune`; with no second option, B is for the workload alone. In these
 * lists, commas part a field's alternatives. */
typedef struct {
    const bench_shape
        *shapes; /* ends with a zeroed row; "untuned" jobs borrow the first's header */
    const char *const *quick_cells, *const *more_cells;
    const char *options[2];
    /* For --ops; NULL: the job. */
    const char *(*word_of)(const char *job, const char *b, const char *memory);
} bench_plan;

struct operation {
    const char *name;                       /* of its folders */
    const char *words[MAX_OPERATION_WORDS]; /* for --ops; a key's "op" is one of them */
    double seconds;                         /* that it adds to the default budget */
    bool skips_lesser_fallbacks; /* its calls are long, so only the best fallback is timed */
    bool (*applies)(const model *loaded);
    void (*list_problems)(problem_list *list, const problem_request *request);

    /* A new string on a stored problem, such as "32+8 heads of 128". Problems are compared across
     * machines if their keys' words and this are equal. */
    char *(*describe_shape)(const json *record, const json *spec);

    /* After a run: lines that start with "  - ", on what this model needs of its caller. */
    void (*print_advice)(const model *loaded, const json *result);

    /* The largest error near a position, for the report's chart. May be NULL. */
    double (*error_at)(const header_api *header, const void *details, int32_t position);

    const operation_checks *checks;
    const workload_type *workload;
    const bench_plan *bench;
};

#define DECLARE_OPERATION(name) extern const operation name##_operation;
ROPE_OPERATIONS(DECLARE_OPERATION)

/* For list_problems. */

static inline bool has_bit(unsigned set, unsigned bit) { return (set >> bit & 1) != 0; }

typedef struct {
    json *key;   /* what its kernels depend on, with "op" first; gen/ops/NAME gets this */
    json *shape; /* what else is fixed in the calls that are timed */
    int spec;    /* the model's spec that it comes from */
    const void *details;
    size_t details_bytes;
    const char *unit; /* what its sizes count */
} problem_draft;

/* Takes over the key and the shape, and copies the details. A key that is listed is passed over. */
void problem_add(problem_list *list, const problem_request *request, problem_draft draft,
                 size_list sizes);

/* --tokens; or 1, 16, 512 and, unless the budget is short, enough to outgrow the caches. That is
 * `most`, halved until the data is within 128 MiB in f32. */
size_list default_token_counts(const problem_request *request, const void *details, int most);
