/* ONNX Runtime's GroupQueryAttention, with past and present in one buffer. */
#include "peers/attention.h"

#include "base/memory.h"
#include "peers/engines.h"
#include "session.h"

#include <stdlib.h>

typedef struct {
    session session;
    size_t past_k, past_v, present_k, present_v; /* ports */
    int32_t last_cell, keys;
    void *mask;
} engine;

static void add_ports(engine *self, const attention_call *call) {
    ports *inputs = &self->session.inputs, *outputs = &self->session.outputs;
    const ONNXTensorElementDataType type = port_type(call->dtype);
    const int64_t width = call->head_dim;
    const port_shape queries = {type, 3, {1, call->rows, call->heads * width}};
    const port_shape new_cells = {type, 3, {1, call->rows, call->kv_heads * width}};
    const port_shape cache = {type, 4, {1, call->kv_heads, call->cells, width}};
    const port_shape count = {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, 1, {1}};
    port_add(inputs, "q", queries, call->q);
    port_add(inputs, "k", new_cells, call->new_k);
    port_add(inputs, "v", new_cells, call->new_v);
    port_add(inputs, "last_cell", count, &self->last_cell);
    port_add(inputs, "keys", count, &self->keys);
    if (self->mask)
        port_add(inputs, "mask", (port_shape){type, 4, {1, 1, call->rows, call->keys}}, self->mask);
    port_add(outputs, "out", queries, call->out);
    self->past_k = port_add(inputs, "past_k", cache, NULL);
    self->past_v = port_add(inputs, "past_v", cache, NULL);
    self->present_k = port_add(outputs, "present_k", cache, NULL);
    self->present_v = port_add(outputs, "present_v", cache, NULL);
}

static void close_engine(void *state) {
    engine *self = state;
    session_close(&self->session);
    free(self->mask), free(self);
}

/* It takes each row for a token, so folded rows need a mask in place of its own causality. */
static void *open_engine(const attention_call *call, failure *why) {
    const bool is_folded = call->group > 1;
    engine *self = memory_zeroed(1, sizeof *self);
    self->keys = (int32_t)call->keys;
    self->last_cell = self->keys - 1;
    if (is_folded && call->rows > call->group)
        self->mask = attention_mask(call, call->dtype, call->keys);
    add_ports(self, call);
    session_add(&self->session, &(node){.type = "GroupQueryAttention",
                                        .inputs = {"q", "k", "v", "past_k", "past_v", "last_cell",
                                                   "keys", "", "", "", self->mask ? "mask" : ""},
                                        .outputs = {"out", "present_k", "present_v"},
                                        .attributes = {{"num_heads", call->heads},
                                                       {"kv_num_heads", call->kv_heads},
                                                       {is_folded ? "causal" : NULL, 0}}});
    if (session_open(&self->session, why))
        return self;
    close_engine(self);
    return NULL;
}

static void run(void *state, cache_layer layer) {
    engine *self = state;
    port_bind(&self->session.inputs, self->past_k, layer.k);
    port_bind(&self->session.inputs, self->past_v, layer.v);
    port_bind(&self->session.outputs, self->present_k, layer.k);
    port_bind(&self->session.outputs, self->present_v, layer.v);
    session_run(&self->session);
}

static const attention_operator gqa = {"onnxruntime", "ONNX Runtime",  open_engine,          run,
                                       close_engine,  .appends = true, .has_one_width = true};

static const attention_way ways[] = {
    {&gqa, "f32", ROPE_F32, ROPE_F32, .layout = CACHE_HEAD_MAJOR},
    {&gqa, "f16", ROPE_F16, ROPE_F16, .layout = CACHE_HEAD_MAJOR},
    {&gqa, "f32, folded", ROPE_F32, ROPE_F32, CACHE_HEAD_MAJOR, .folds = FOLD_OR_SKIP,
     .max_tokens = FEW_TOKENS},
    {&gqa, "f16, folded", ROPE_F16, ROPE_F16, CACHE_HEAD_MAJOR, .folds = FOLD_OR_SKIP,
     .max_tokens = FEW_TOKENS},
};

void onnxruntime_peer_attention(peer_list *to, const workload *load, int threads) {
    for (int i = 0; i < COUNT_OF(ways); i++)
        attention_offer(to, load, threads, &ways[i]);
}
