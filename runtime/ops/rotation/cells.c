/* What `make bench` times of the rotation. docs/benchmark.md describes the jobs. */
#include "base/text.h"
#include "ops/operation.h"

#include <string.h>

static const bench_shape shapes[] = {
    {.name = "d128", .model = "llama-3.1-8b"},
    {.name = "d64", .model = "llama-3.2-1b"},
    {.name = "d80", .model = "--head-dim 80 --q-heads 32 --kv-heads 32"},
    {.name = "d96", .model = "--head-dim 96 --q-heads 32 --kv-heads 32"},
    {.name = "d256", .model = "--head-dim 256 --q-heads 16 --kv-heads 8"},
    {.name = "partial", .model = "phi-2"},
    {.name = "mla", .model = "deepseek-v3"},
    {.name = "mrope", .model = "qwen2-vl-2b", .tuned_as = "d128"},
    {.name = "heads1", .model = "llama-3.1-8b", .tuned_as = "d128", .q_heads = 1},
    {.name = "heads16", .model = "llama-3.2-1b", .tuned_as = "d64", .q_heads = 14, .kv_heads = 2},
    {.name = "heads128",
     .model = "llama-3.1-8b",
     .tuned_as = "d128",
     .q_heads = 120,
     .kv_heads = 8},
    {0},
};

static const char *const quick_cells[] = {
    "rotate/d128/f32,f16,bf16/half,interleaved/1,16,512/aligned",
    "rotate/d128/f32,f16,bf16/half/3,64,200,4096/aligned",
    "rotate/d128/f32,bf16/half/1,40/malloc",
    "rotate/d128/f32/half/40/bhsd",
    "rotate/d64,d96,partial/f32,f16/half/1,40/aligned",
    "rotate/mla/f32,bf16/interleaved/1,40/aligned",
    "rotate/mrope,heads16/f32/half/1,40/aligned",
    "copy/d128/f32,f16/half/1,16,512/aligned",
    "copy/d128/f32/half/4096/aligned",
    "inverse/d128/f32/half/16/aligned",
    "tables/d128/f32/half/1,16/aligned",
    "fill/d128/f32/half/4096/aligned",
    "prologue/d128/f32/half/1,16,512,4096/aligned",
    "shift/d128/f16/half/32768/aligned",
    "threads/d128/f32,f16/half/512/aligned",
    "untuned/d64,d96/f32,f16/half/1,40/aligned",
    "init/d128/f32/half/1/aligned",
    NULL,
};

static const char *const more_cells[] = {
    "rotate/d128/f32,f16,bf16/half,interleaved/3,40,64,200,1000,4096/aligned",
    "rotate/d128/f32,f16,bf16/half/16384/aligned",
    "rotate/d128/f32,f16,bf16/half,interleaved/1,40,512/malloc",
    "rotate/d128/f32,f16,bf16/half/40,512/bhsd",
    "rotate/d64,d80,d96,d256/f32,f16,bf16/half,interleaved/1,40,512/aligned",
    "rotate/partial/f32,f16,bf16/half,interleaved/1,40,512/aligned",
    "rotate/mla/f32,f16,bf16/interleaved/1,40,512/aligned",
    "rotate/d64,d96/f32,bf16/half/8192/aligned",
    "rotate/heads1,heads16,heads128,mrope/f32,f16,bf16/half/1,40,512/aligned",
    "copy/d128/f32,f16,bf16/half,interleaved/1,16,200,512/aligned",
    "copy/d128/f32,f16,bf16/half/4096/aligned",
    "copy/d128/f32/half/1,40/malloc",
    "copy/d128/f32/half/40/bhsd",
    "copy/d64,partial/f32,f16/half/1,40/aligned",
    "inverse/d128/f32,f16,bf16/half/1,512/aligned",
    "tables/d128/f32,f16,bf16/half/1,16,512/aligned",
    "fill/d128/f32,f16,bf16/half/4096/aligned",
    "prologue/d128/f32/half,interleaved/1,40,512,4096/aligned",
    "prologue/d128/bf16/half/1,512,8192/aligned",
    "shift/d128/f16/half,interleaved/32768/aligned",
    "threads/d128/f32,f16,bf16/half/200,512,4096/aligned",
    "untuned/d64,d80,d96,d256/f32,f16,bf16/half/1,40/aligned",
    "untuned/d80,partial/f32,bf16/interleaved/1,512/aligned",
    "init/d128,mla/f32,bf16/interleaved/1/aligned",
    NULL,
};

static const char *word_of(const char *job, const char *layout, const char *memory) {
    (void)layout;
    if (text_among(job, "copy shift prologue"))
        return job;
    return strcmp(memory, "malloc") == 0 ? "unaligned" : "rotate";
}

const bench_plan rotation_bench = {shapes, quick_cells, more_cells, {"dtype", "layout"}, word_of};
