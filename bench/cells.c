#include "cells.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/text.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

const shape shapes[SHAPE_COUNT] = {
    {.name = "d128", .model = "llama-3.1-8b"},
    {.name = "d64", .model = "llama-3.2-1b"},
    {.name = "d80", .model = "--head-dim 80 --q-heads 32 --kv-heads 32"},
    {.name = "d96", .model = "--head-dim 96 --q-heads 32 --kv-heads 32"},
    {.name = "d256", .model = "--head-dim 256 --q-heads 16 --kv-heads 8"},
    {.name = "partial", .model = "phi-2"},
    {.name = "mla", .model = "deepseek-v3"},
    {.name = "alibi", .model = "baichuan-13b"},
    {.name = "mrope", .model = "qwen2-vl-2b", .tuned_as = "d128"},
    {.name = "heads1", .model = "llama-3.1-8b", .tuned_as = "d128", .q_heads = 1},
    {.name = "heads16", .model = "llama-3.2-1b", .tuned_as = "d64", .q_heads = 14, .kv_heads = 2},
    {.name = "heads128",
     .model = "llama-3.1-8b",
     .tuned_as = "d128",
     .q_heads = 120,
     .kv_heads = 8},
};

const char *const job_names[JOBS] = {"rotate", "copy",  "inverse", "tables",  "fill", "prologue",
                                     "shift",  "alibi", "threads", "untuned", "init"};
const char *const memory_names[MEMORIES] = {"aligned", "malloc", "bhsd"};

enum { MAX_SIZES = 8, MAX_CELL_TOKENS = 1 << 16 };
enum { QUICK, FULL };

#define ALL "f32 f16 bf16"
#define BOTH "half interleaved"

/* Each row stands for every combination of its lists. */
typedef struct {
    int set;
    job kind;
    const char *shapes, *dtypes, *layouts;
    int tokens[MAX_SIZES];
    memory_kind memory;
} cell_row;

// clang-format off
static const cell_row rows[] = {
    {QUICK, JOB_ROTATE,   "d128",                ALL,        BOTH,          {1, 16, 512},                MEMORY_ALIGNED},
    {QUICK, JOB_ROTATE,   "d128",                ALL,        "half",        {3, 64, 200, 4096},          MEMORY_ALIGNED},
    {QUICK, JOB_ROTATE,   "d128",                "f32 bf16", "half",        {1, 40},                     MEMORY_MALLOC},
    {QUICK, JOB_ROTATE,   "d128",                "f32",      "half",        {40},                        MEMORY_BHSD},
    {QUICK, JOB_ROTATE,   "d64 d96 partial",     "f32 f16",  "half",        {1, 40},                     MEMORY_ALIGNED},
    {QUICK, JOB_ROTATE,   "mla",                 "f32 bf16", "interleaved", {1, 40},                     MEMORY_ALIGNED},
    {QUICK, JOB_ROTATE,   "mrope heads16",       "f32",      "half",        {1, 40},                     MEMORY_ALIGNED},
    {QUICK, JOB_COPY,     "d128",                "f32 f16",  "half",        {1, 16, 512},                MEMORY_ALIGNED},
    {QUICK, JOB_COPY,     "d128",                "f32",      "half",        {4096},                      MEMORY_ALIGNED},
    {QUICK, JOB_INVERSE,  "d128",                "f32",      "half",        {16},                        MEMORY_ALIGNED},
    {QUICK, JOB_TABLES,   "d128",                "f32",      "half",        {1, 16},                     MEMORY_ALIGNED},
    {QUICK, JOB_FILL,     "d128",                "f32",      "half",        {4096},                      MEMORY_ALIGNED},
    {QUICK, JOB_PROLOGUE, "d128",                "f32",      "half",        {1, 16, 512, 4096},          MEMORY_ALIGNED},
    {QUICK, JOB_SHIFT,    "d128",                "f16",      "half",        {32768},                     MEMORY_ALIGNED},
    {QUICK, JOB_ALIBI,    "alibi",               "f32",      "half",        {1},                         MEMORY_ALIGNED},
    {QUICK, JOB_THREADS,  "d128",                "f32 f16",  "half",        {512},                       MEMORY_ALIGNED},
    {QUICK, JOB_UNTUNED,  "d64 d96",             "f32 f16",  "half",        {1, 40},                     MEMORY_ALIGNED},
    {QUICK, JOB_INIT,     "d128",                "f32",      "half",        {1},                         MEMORY_ALIGNED},

    {FULL,  JOB_ROTATE,   "d128",                ALL,        BOTH,          {3, 40, 64, 200, 1000, 4096}, MEMORY_ALIGNED},
    {FULL,  JOB_ROTATE,   "d128",                ALL,        "half",        {16384},                     MEMORY_ALIGNED},
    {FULL,  JOB_ROTATE,   "d128",                ALL,        BOTH,          {1, 40, 512},                MEMORY_MALLOC},
    {FULL,  JOB_ROTATE,   "d128",                ALL,        "half",        {40, 512},                   MEMORY_BHSD},
    {FULL,  JOB_ROTATE,   "d64 d80 d96 d256",    ALL,        BOTH,          {1, 40, 512},                MEMORY_ALIGNED},
    {FULL,  JOB_ROTATE,   "partial",             ALL,        BOTH,          {1, 40, 512},                MEMORY_ALIGNED},
    {FULL,  JOB_ROTATE,   "mla",                 ALL,        "interleaved", {1, 40, 512},                MEMORY_ALIGNED},
    {FULL,  JOB_ROTATE,   "d64 d96",             "f32 bf16", "half",        {8192},                      MEMORY_ALIGNED},
    {FULL,  JOB_ROTATE,   "heads1 heads16 heads128 mrope", ALL, "half",     {1, 40, 512},                MEMORY_ALIGNED},
    {FULL,  JOB_COPY,     "d128",                ALL,        BOTH,          {1, 16, 200, 512},           MEMORY_ALIGNED},
    {FULL,  JOB_COPY,     "d128",                ALL,        "half",        {4096},                      MEMORY_ALIGNED},
    {FULL,  JOB_COPY,     "d128",                "f32",      "half",        {1, 40},                     MEMORY_MALLOC},
    {FULL,  JOB_COPY,     "d128",                "f32",      "half",        {40},                        MEMORY_BHSD},
    {FULL,  JOB_COPY,     "d64 partial",         "f32 f16",  "half",        {1, 40},                     MEMORY_ALIGNED},
    {FULL,  JOB_INVERSE,  "d128",                ALL,        "half",        {1, 512},                    MEMORY_ALIGNED},
    {FULL,  JOB_TABLES,   "d128",                ALL,        "half",        {1, 16, 512},                MEMORY_ALIGNED},
    {FULL,  JOB_FILL,     "d128",                ALL,        "half",        {4096},                      MEMORY_ALIGNED},
    {FULL,  JOB_PROLOGUE, "d128",                "f32",      BOTH,          {1, 40, 512, 4096},          MEMORY_ALIGNED},
    {FULL,  JOB_PROLOGUE, "d128",                "bf16",     "half",        {1, 512, 8192},              MEMORY_ALIGNED},
    {FULL,  JOB_SHIFT,    "d128",                "f16",      BOTH,          {32768},                     MEMORY_ALIGNED},
    {FULL,  JOB_ALIBI,    "alibi",               "f32 bf16", "half",        {1, 16},                     MEMORY_ALIGNED},
    {FULL,  JOB_THREADS,  "d128",                ALL,        "half",        {200, 512, 4096},            MEMORY_ALIGNED},
    {FULL,  JOB_UNTUNED,  "d64 d80 d96 d256",    ALL,        "half",        {1, 40},                     MEMORY_ALIGNED},
    {FULL,  JOB_UNTUNED,  "d80 partial",         "f32 bf16", "interleaved", {1, 512},                    MEMORY_ALIGNED},
    {FULL,  JOB_INIT,     "d128 mla",            "f32 bf16", "interleaved", {1},                         MEMORY_ALIGNED},
};
// clang-format on

int shape_header(int index) {
    for (int i = 0; shapes[index].tuned_as && i < SHAPE_COUNT; i++)
        if (strcmp(shapes[i].name, shapes[index].tuned_as) == 0)
            return i;
    return index;
}

rope_op job_op(job kind) {
    static const rope_op ops[JOBS] = {[JOB_COPY] = ROPE_OP_COPY,
                                      [JOB_PROLOGUE] = ROPE_OP_PROLOGUE,
                                      [JOB_SHIFT] = ROPE_OP_SHIFT,
                                      [JOB_ALIBI] = ROPE_OP_ALIBI};
    return ops[kind];
}

typedef struct {
    regex_t filter;
    int tokens[MAX_SIZES]; /* in place of each row's, unless empty */
    cell *cells;
    int count;
} selection;

static void offer(selection *chosen, cell one) {
    snprintf(one.name, sizeof one.name, "%s/%s/%s/%s/%d/%s", job_names[one.kind],
             shapes[one.shape].name, dtype_names[one.dtype], layout_names[one.layout], one.tokens,
             memory_names[one.memory]);
    if (regexec(&chosen->filter, one.name, 0, NULL, 0) != 0)
        return;
    for (int i = 0; i < chosen->count; i++)
        if (strcmp(chosen->cells[i].name, one.name) == 0)
            return;
    chosen->cells = memory_checked(realloc(chosen->cells, (chosen->count + 1) * sizeof one));
    chosen->cells[chosen->count++] = one;
}

static void expand(selection *chosen, const cell_row *row, int shape_index) {
    const int *tokens = chosen->tokens[0] ? chosen->tokens : row->tokens;
    for (rope_dtype dtype = ROPE_F32; dtype <= ROPE_BF16; dtype++)
        for (rope_layout layout = ROPE_HALF; layout <= ROPE_INTERLEAVED; layout++)
            if (text_among(dtype_names[dtype], row->dtypes) &&
                text_among(layout_names[layout], row->layouts))
                for (int i = 0; i < MAX_SIZES && tokens[i]; i++)
                    offer(chosen, (cell){"", row->kind, shape_index, dtype, layout, tokens[i],
                                         row->memory});
}

static int in_order(const void *left, const void *right) {
    const cell *a = left, *b = right;
    const int steps[] = {(int)a->kind - (int)b->kind,     a->shape - b->shape,
                         (int)a->dtype - (int)b->dtype,   (int)a->layout - (int)b->layout,
                         (int)a->memory - (int)b->memory, a->tokens - b->tokens};
    for (int i = 0; i < COUNT_OF(steps); i++)
        if (steps[i])
            return steps[i];
    return 0;
}

cell *cells_select(const options *parsed, int *count, failure *why) {
    const char *filter = option_text(parsed, "filter");
    const int set = filter || option_text(parsed, "full") ? FULL : QUICK;
    selection chosen = {0};
    if (!option_ints(parsed, "tokens", 1, MAX_CELL_TOKENS, chosen.tokens, MAX_SIZES, &(int){0},
                     why))
        return NULL;
    if (regcomp(&chosen.filter, filter ? filter : "^", REG_EXTENDED | REG_NOSUB) != 0) {
        fail(why, FAILED_INPUT, "--filter %s: not an extended regular expression", filter);
        return NULL;
    }
    for (const cell_row *row = rows; row < rows + COUNT_OF(rows); row++)
        for (int i = 0; i < SHAPE_COUNT; i++)
            if (row->set <= set && text_among(shapes[i].name, row->shapes))
                expand(&chosen, row, i);
    regfree(&chosen.filter);
    if (chosen.cells)
        qsort(chosen.cells, chosen.count, sizeof *chosen.cells, in_order);
    else
        fail(why, FAILED_INPUT, "--filter %s matches no cell; --full --list names them", filter);
    *count = chosen.count;
    return chosen.cells;
}
