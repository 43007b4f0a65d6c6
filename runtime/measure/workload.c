#include "measure/workload.h"

#include "base/random.h"
#include "common/part.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096, PATTERN = 4099 /* elements drawn; the rest repeat them */ };

bool scenario_is(const scenario *what, const char *word) {
    return what->job && (strcmp(what->job, word) == 0 || strcmp(what->memory, word) == 0);
}

workload *workload_open(const scenario *what, thread_pool *pool) {
    workload *load = memory_zeroed(1, what->type->bytes);
    *load = (workload){.what = *what, .pool = pool, .random = 1};
    what->type->open(load);
    return load;
}

void workload_close(workload *load) {
    for (int i = 0; i < load->block_count; i++)
        free(load->blocks[i]);
    free((void *)load->blocks);
    free(load);
}

void *workload_reserve(workload *load, size_t bytes) {
    load->blocks =
        memory_checked(reallocarray((void *)load->blocks, load->block_count + 1, sizeof(void *)));
    return load->blocks[load->block_count++] =
               memory_checked(aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE));
}

void *workload_zeroed(workload *load, size_t bytes) {
    return memset(workload_reserve(load, bytes), 0, bytes);
}

typedef struct {
    char *rows;
    size_t bytes, pattern_bytes;
    float pattern[PATTERN];
} filling;

static void fill_share(void *context, int ith, int nth) {
    const filling *job = context;
    const size_t end = rope_share((int64_t)job->bytes, ith + 1, nth);
    for (size_t at = rope_share((int64_t)job->bytes, ith, nth), count; at < end; at += count) {
        const size_t offset = at % job->pattern_bytes, left = job->pattern_bytes - offset;
        count = left < end - at ? left : end - at;
        memcpy(job->rows + at, (const char *)job->pattern + offset, count);
    }
}

char *workload_rows(workload *load, size_t elements, rope_dtype dtype, int skew) {
    filling job = {.bytes = rope_bytes(dtype, (ptrdiff_t)elements),
                   .pattern_bytes = rope_bytes(dtype, PATTERN)};
    job.rows = (char *)workload_reserve(load, skew + job.bytes) + skew;
    for (int i = 0; i < PATTERN; i++)
        element_set(job.pattern, i, dtype, random_signed(&load->random));
    thread_pool_run(load->pool, fill_share, &job);
    if (!load->watched_count) {
        load->watched = job.rows;
        load->watched_dtype = dtype;
        load->watched_count = elements < PATTERN ? (int)elements : PATTERN;
    }
    return job.rows;
}

int32_t workload_next_start(workload *load, int limit) {
    const int starts = limit - load->what.size;
    return starts > 0 ? random_below(&load->random, starts) : 0;
}

bool workload_is_valid(const workload *load) {
    int tiny = 0;
    for (int i = 0; i < load->watched_count; i++) {
        const double value = element_at(load->watched, i, load->watched_dtype);
        if (!isfinite(value))
            return false;
        tiny += fabs(value) < 0x1p-100;
    }
    return tiny <= load->watched_count / 2;
}

variant variant_of_subject(workload *load, subject who) {
    variant made = {.load = load, .expect = EXPECT_EXACT};
    load->what.type->prepare(&made, who);
    return made;
}

void variant_refused(rope_status status) {
    fprintf(stderr, "error: a timed call was refused, with status %d\n", (int)status);
    _exit(1);
}
