/* The two graphs that llama.cpp builds for attention: with flash attention, and without. */
#include "peers/attention.h"

#include "base/memory.h"
#include "graph.h"
#include "peers/engines.h"

#include <stdlib.h>

enum { MAX_TENSORS = 16 };

typedef struct {
    graph graph;
    tensor *k, *v;
    void *mask, *scores, *sums;
} engine;

/* [head, cell, element], whatever the order in memory. */
static tensor *cache(engine *self, const attention_call *call, int width, int row_width) {
    const enum ggml_type type = graph_type(call->cache.dtype);
    const size_t row_bytes = ggml_row_size(type, row_width);
    const bool is_cell_major = call->cache.block_cells == 1;
    tensor *rows =
        ggml_new_tensor_3d(self->graph.context, type, width, call->cells, call->kv_heads);
    rows->nb[1] = row_bytes * (is_cell_major ? call->kv_heads : 1);
    rows->nb[2] = row_bytes * (is_cell_major ? 1 : call->cells);
    rows->nb[3] = row_bytes * call->kv_heads * call->cells;
    return rows;
}

static tensor *mask(engine *self, const attention_call *call, rope_dtype dtype) {
    tensor *made =
        ggml_new_tensor_2d(self->graph.context, graph_type(dtype), call->cells, call->rows);
    made->data = self->mask = attention_mask(call, dtype, call->cells);
    return made;
}

static tensor *flash(engine *self, const attention_call *call, tensor *q) {
    self->v = cache(self, call, call->value_dim, call->v_row_width);
    return ggml_flash_attn_ext(self->graph.context, q, self->k, self->v, mask(self, call, ROPE_F16),
                               call->scale, 0, 0);
}

static tensor *unfused(engine *self, const attention_call *call, tensor *q) {
    struct ggml_context *context = self->graph.context;
    self->v =
        ggml_new_tensor_3d(context, self->k->type, call->cells, call->value_dim, call->kv_heads);
    tensor *scores = ggml_mul_mat(context, self->k, q);
    scores->data = self->scores = memory_zeroed(ggml_nbytes(scores), 1);
    tensor *weights = graph_in_place(
        ggml_soft_max_ext(context, scores, mask(self, call, ROPE_F32), call->scale, 0));
    tensor *sums = ggml_mul_mat(context, self->v, weights);
    sums->data = self->sums = memory_zeroed(ggml_nbytes(sums), 1);
    return ggml_cont(context, ggml_permute(context, sums, 0, 2, 1, 3));
}

static void *open_engine(const attention_call *call, failure *why) {
    (void)why;
    engine *self = memory_zeroed(1, sizeof *self);
    self->graph = graph_open(MAX_TENSORS);
    struct ggml_context *context = self->graph.context;
    tensor *q = ggml_new_tensor_3d(context, GGML_TYPE_F32, call->head_dim, call->heads, call->rows);
    q->data = call->q;
    q = ggml_permute(context, q, 0, 2, 1, 3);
    self->k = cache(self, call, call->head_dim, call->head_dim);
    tensor *out = call->cache.transposes_v ? unfused(self, call, q) : flash(self, call, q);
    out->data = call->out;
    ggml_build_forward_expand(self->graph.nodes, out);
    graph_plan(&self->graph);
    return self;
}

static void run(void *state, cache_layer layer) {
    engine *self = state;
    self->k->data = layer.k;
    self->v->data = layer.v;
    graph_run(&self->graph);
}

static void close_engine(void *state) {
    engine *self = state;
    graph_close(&self->graph);
    free(self->mask), free(self->scores), free(self->sums), free(self);
}

#define FUNCTIONS .open = open_engine, .run = run, .close = close_engine
static const attention_operator stock_flash = {"ggml_flash", "ggml flash", FUNCTIONS},
                                stock_unfused = {"ggml_unfused", "ggml unfused", FUNCTIONS,
                                                 .keeps_scores = true},
                                rearranged = {"ggml_rearranged", "ggml rearranged", FUNCTIONS};

/* The last two are ggml at its best, which is not how llama.cpp calls it. */
static const attention_way ways[] = {
    {&stock_flash, "", .dtype = ROPE_F32},
    {&stock_unfused, "", .dtype = ROPE_F32, .transposes_v = true},
    {&rearranged, "flash", .dtype = ROPE_F32, .layout = CACHE_HEAD_MAJOR, .folds = FOLD_IF_GROUPED,
     .max_tokens = FEW_TOKENS},
    {&rearranged, "unfused", .dtype = ROPE_F32, .layout = CACHE_HEAD_MAJOR, .transposes_v = true,
     .folds = FOLD_IF_GROUPED, .max_tokens = FEW_TOKENS},
};

void ggml_peer_attention(peer_list *to, const workload *load, int threads) {
    for (int i = 0; i < COUNT_OF(ways); i++)
        attention_offer(to, load, threads, &ways[i]);
}
