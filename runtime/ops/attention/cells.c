/* What `make bench` times of attention. docs/benchmark.md describes the jobs. */
#include "ops/attention/problem.h"
#include "ops/operation.h"

#include <stdlib.h>
#include <string.h>

static const bench_shape shapes[] = {
    {.name = "gqa", .model = "llama-3.1-8b"},
    {.name = "mha", .model = "--head-dim 128 --q-heads 32 --kv-heads 32"},
    {.name = "small", .model = "--head-dim 64 --q-heads 9 --kv-heads 3"},
    {.name = "latent", .model = "deepseek-v3 --q-heads 16 --kv-heads 16"},
    {0},
};

/* JOB/SHAPE/CACHE TYPE/TOKENS/KEYS/CACHE ORDER */
static const char *const quick_cells[] = {
    "decode/gqa/f16/1/4096,32768/bshd", "batch/gqa/f16/4/4096/bshd",
    "prefill/gqa/f16/256/1500/bshd",    "unrotated/gqa/f16/1/4096/bshd",
    "threads/gqa/f16/1/4096/bshd",      NULL,
};

static const char *const more_cells[] = {
    "decode/gqa/f16/1/1024,4096,12000,32768,131072/bshd",
    "decode/gqa/f16/1/1024,4096,32768/bhsd",
    "decode/gqa/q8_0,q4_0/1/1024,4096,32768/bshd",
    "decode/mha/f16/1/1500,16384/bshd,bhsd",
    "decode/small/f16/1/1500,32768/bshd,bhsd",
    "decode/latent/f16/1/1500,32768/bshd",
    "batch/gqa/f16/2,4,8,16/4096/bshd,bhsd",
    "batch/gqa/q8_0,q4_0/4/4096/bshd",
    "batch/small/f16/3,12/4096/bshd",
    "prefill/gqa/f16/256/4096/bshd,bhsd",
    "prefill/gqa/q8_0,q4_0/256/1500/bshd",
    "prefill/small/f16/512/6000/bshd",
    "prefill/mha,latent/f16/256/4096/bshd",
    "unrotated/gqa/f16/1/1024,4096,32768/bshd",
    "unrotated/gqa/q8_0/1/4096/bshd",
    "untuned/mha,small,latent/f16/1/4096/bshd",
    "untuned/small/f16/4,256/4096/bshd",
    "threads/gqa/f16/1/4096,32768/bshd",
    "threads/gqa/f16/256/1500/bshd",
    "threads/small,latent/f16/1/32768/bshd",
    NULL,
};

static const char *word_of(const char *job, const char *tokens, const char *order) {
    (void)order;
    if (strcmp(job, "unrotated") == 0)
        return job;
    return attention_operation.words[attention_kind_of((int)strtol(tokens, NULL, 10))];
}

const bench_plan attention_bench = {shapes, quick_cells, more_cells, {"cache-dtype"}, word_of};
