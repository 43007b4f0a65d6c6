/* What the benchmark times: shapes, and the cells that pair them with a call. */
#pragma once

#include "base/options.h"
#include "lib/kernel.h"

typedef struct {
    const char *name;
    const char *model;     /* a preset or shape flags, as `ropetune tune` takes them */
    const char *tuned_as;  /* the shape whose header serves this one; NULL: its own */
    int q_heads, kv_heads; /* in place of the model's, unless q_heads is 0 */
} shape;

enum { SHAPE_COUNT = 12 };
extern const shape shapes[SHAPE_COUNT]; /* the first has the header that "untuned" cells borrow */

/* The index of the shape whose header serves this one. */
int shape_header(int index);

typedef enum {
    JOB_ROTATE,
    JOB_COPY,
    JOB_INVERSE,
    JOB_TABLES,
    JOB_FILL,
    JOB_PROLOGUE,
    JOB_SHIFT,
    JOB_ALIBI,
    JOB_THREADS,
    JOB_UNTUNED,
    JOB_INIT,
    JOBS
} job;

extern const char *const job_names[JOBS];

/* The operation whose kernels do the job. */
rope_op job_op(job kind);

typedef enum {
    MEMORY_ALIGNED, /* on a page, in [B,S,H,D] order */
    MEMORY_MALLOC,  /* 16 bytes further on */
    MEMORY_BHSD,
    MEMORIES
} memory_kind;

extern const char *const memory_names[MEMORIES];

typedef struct {
    char name[80]; /* job/shape/dtype/layout/tokens/memory */
    job kind;
    int shape;
    rope_dtype dtype;
    rope_layout layout;
    int tokens;
    memory_kind memory;
} cell;

/* A new list of the cells that --full, --filter and --tokens select. Selecting none is an error. */
cell *cells_select(const options *parsed, int *count, failure *why);
