/* ONNX Runtime's RotaryEmbedding. */
#include "base/memory.h"
#include "ops/rotation/workload.h"
#include "peers/engines.h"
#include "session.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    session session;
    int64_t *positions;
} engine;

/* Q or K goes through `calls` nodes, each of which reads what the one before it wrote. */
static void add_chain(session *graph, const rotation_workload *load, int calls, bool is_key) {
    const rope_tensor *tensor = is_key ? &load->args.k : &load->args.q;
    const ONNXTensorElementDataType type = port_type(load->spec.dtype);
    const int64_t tokens = load->args.tokens, heads = tensor->heads,
                  width = load->tensors[is_key].width;
    const port_shape shape = load->args.order == ROPE_BHSD
                                 ? (port_shape){type, 4, {1, heads, tokens, width}}
                                 : (port_shape){type, 3, {1, tokens, heads * width}};
    for (int call = 0; call < calls; call++) {
        char from[NAME_BYTES], to[NAME_BYTES];
        snprintf(from, sizeof from, "%c%d", "qk"[is_key], call);
        snprintf(to, sizeof to, "%c%d", "qk"[is_key], call + 1);
        if (call == 0)
            port_add(&graph->inputs, from, shape, tensor->src);
        if (call == calls - 1)
            port_add(&graph->outputs, to, shape, tensor->dst);
        session_add(graph,
                    &(node){.type = "RotaryEmbedding",
                            .inputs = {from, "positions", "cos", "sin"},
                            .outputs = {to},
                            .attributes = {{"interleaved", load->spec.layout},
                                           {"num_heads", heads},
                                           {"rotary_embedding_dim", load->spec.rotary_dim}}});
    }
}

static void run(void *context, int ith, int nth) {
    (void)ith, (void)nth;
    const variant *who = context;
    const rotation_workload *load = (const rotation_workload *)who->load;
    engine *self = who->state;
    for (int i = 0; i < load->args.tokens; i++)
        self->positions[i] = load->positions[i];
    session_run(&self->session);
}

static void close_engine(variant *who) {
    engine *self = who->state;
    session_close(&self->session);
    free(self->positions), free(self);
}

static bool open_engine(variant *who, const peer_request *how, failure *why) {
    rotation_workload *load = (rotation_workload *)who->load;
    engine *self = memory_zeroed(1, sizeof *self);
    who->state = self, who->run = run;
    self->positions = memory_zeroed(load->args.tokens, sizeof *self->positions);

    const rope_table table = *rotation_split_table(load, how->header);
    const port_shape angles = {port_type(table.dtype), 2, {table.rows, table.row_stride}};
    const port_shape positions = {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, 2, {1, load->args.tokens}};
    port_add(&self->session.inputs, "positions", positions, self->positions);
    port_add(&self->session.inputs, "cos", angles, table.cos);
    port_add(&self->session.inputs, "sin", angles, table.sin);
    for (int is_key = 0; is_key < 2; is_key++)
        if (load->tensors[is_key].heads)
            add_chain(&self->session, load, how->calls, is_key);
    if (session_open(&self->session, why))
        return true;
    close_engine(who);
    return false;
}

void onnxruntime_peer_rotation(peer_list *to, const workload *base, int threads) {
    if (base->what.type != &rotation_workload_type || !scenario_is(&base->what, "copy") ||
        threads > 1)
        return;
    const rotation_workload *load = (const rotation_workload *)base;
    if (load->spec.dtype != ROPE_BF16 && !load->spec.rotary_offset && !load->args.axis_stride)
        to->each[to->count++] =
            (peer){"onnxruntime", "ONNX Runtime", "", .open = open_engine, .close = close_engine};
}
