/* The graph that llama.cpp builds for each job of the rotation. */
#include "base/memory.h"
#include "base/text.h"
#include "graph.h"
#include "ops/rotation/reference.h"
#include "ops/rotation/workload.h"
#include "peers/engines.h"

#include <stdlib.h>

enum { NODES_PER_CALL = 16 };

typedef struct {
    graph graph;
    tensor *positions, *factors, *weight, *slots;
    float divisors[ROPE_MAX_PAIRS];
    int64_t *rows;
} engine;

static bool can_do(const workload *base) {
    const scenario *what = &base->what;
    if (what->type != &rotation_workload_type)
        return false;
    const rope_dtype dtype = ((const rotation_workload *)base)->spec.dtype;
    if (scenario_is(what, "prologue"))
        return dtype == ROPE_F32;
    return dtype != ROPE_BF16 && text_among(what->job, "rotate inverse shift");
}

static tensor *list_at(engine *self, enum ggml_type type, int64_t count, void *data) {
    tensor *list = ggml_new_tensor_1d(self->graph.context, type, count);
    list->data = data;
    return list;
}

/* Any scaling reaches ggml as its freq_factors, which is its quickest route. */
static void add_factors(engine *self, const rope_spec *spec) {
    reference truth;
    reference_init(&truth, spec);
    const int pairs = spec->rotary_dim / 2;
    for (int i = 0; i < pairs; i++)
        self->divisors[i] = (float)(reference_turns(spec->base, i, pairs) / truth.turns[i]);
    if (spec->scaling.type != ROPE_SCALING_DEFAULT)
        self->factors = list_at(self, GGML_TYPE_F32, pairs, self->divisors);
}

/* A view of just the rotated slices, so that ggml copies nothing that stands still. */
static tensor *input(engine *self, const rotation_workload *load, bool is_key) {
    const timed_tensor *layout = &load->tensors[is_key];
    const rope_dtype dtype = load->spec.dtype;
    tensor *rows = ggml_new_tensor_3d(self->graph.context, graph_type(dtype), layout->touched,
                                      layout->heads, load->args.tokens);
    rows->data = layout->src + rope_bytes(dtype, layout->offset);
    rows->nb[1] = rotation_row(load, is_key, dtype, 0, 1);
    rows->nb[2] = rotation_row(load, is_key, dtype, 1, 0);
    rows->nb[3] = rope_bytes(dtype, load->args.tokens * layout->heads * layout->width);
    return rows;
}

static tensor *rotated(engine *self, const rotation_workload *load, tensor *rows) {
    const rope_spec *spec = &load->spec;
    const float base = (float)spec->base;
    if (load->args.axis_stride) {
        int sections[] = {spec->mrope_section[0], spec->mrope_section[1], spec->mrope_section[2],
                          0};
        return ggml_rope_multi(self->graph.context, rows, self->positions, self->factors,
                               spec->rotary_dim, sections, GGML_ROPE_TYPE_MROPE, 0, base, 1, 0, 1,
                               0, 0);
    }
    return (load->args.inverse ? ggml_rope_ext_back : ggml_rope_ext)(
        self->graph.context, rows, self->positions, self->factors, spec->rotary_dim,
        spec->layout == ROPE_HALF ? GGML_ROPE_TYPE_NEOX : 0, 0, base, 1, 0, 1, 0, 0);
}

static tensor *add_call(engine *self, const rotation_workload *load, bool is_key, tensor *rows) {
    struct ggml_context *context = self->graph.context;
    const bool prologue = load->kind == ROPE_CALL_PROLOGUE;
    if (prologue)
        rows = graph_in_place(
            ggml_mul(context, graph_in_place(ggml_rms_norm(context, rows, 1e-6F)), self->weight));
    rows = graph_in_place(rotated(self, load, rows));
    ggml_build_forward_expand(self->graph.nodes, rows);
    if (prologue && is_key) {
        const int64_t width = rows->ne[0] * rows->ne[1], tokens = rows->ne[2];
        tensor *cache = ggml_new_tensor_2d(context, GGML_TYPE_F16, width, tokens);
        cache->data = load->args.k.dst;
        tensor *keys = ggml_reshape_2d(context, rows, width, tokens);
        ggml_build_forward_expand(self->graph.nodes,
                                  ggml_set_rows(context, cache, keys, self->slots));
    }
    return rows;
}

static void run(void *who, int ith, int nth) {
    (void)ith, (void)nth;
    engine *self = ((variant *)who)->state;
    graph_run(&self->graph);
}

static void close_engine(variant *who) {
    engine *self = who->state;
    graph_close(&self->graph);
    free(self->rows), free(self);
}

static bool open_engine(variant *who, const peer_request *how, failure *why) {
    (void)why;
    const rotation_workload *load = (const rotation_workload *)who->load;
    const int tokens = (int)load->args.tokens;
    engine *self = memory_zeroed(1, sizeof *self);
    self->graph = graph_open((size_t)NODES_PER_CALL * (how->calls + 1));
    self->rows = memory_zeroed(tokens, sizeof *self->rows);
    for (int i = 0; i < tokens; i++)
        self->rows[i] = i;
    self->slots = list_at(self, GGML_TYPE_I64, tokens, self->rows);
    self->weight = list_at(self, GGML_TYPE_F32, load->spec.head_dim, load->weight);
    self->positions =
        list_at(self, GGML_TYPE_I32, tokens * (load->args.axis_stride ? ROPE_MAX_AXES : 1),
                load->positions);
    add_factors(self, &load->spec);

    tensor *rows[2] = {0};
    for (int i = 0; i < 2 * how->calls; i++) {
        const bool is_key = i % 2;
        if (load->tensors[is_key].heads)
            rows[is_key] =
                add_call(self, load, is_key, i < 2 ? input(self, load, is_key) : rows[is_key]);
    }
    graph_plan(&self->graph);
    who->state = self, who->run = run;
    return true;
}

void ggml_peer_rotation(peer_list *to, const workload *load, int threads) {
    if (threads == 1 && can_do(load))
        to->each[to->count++] =
            (peer){"ggml", "ggml", "", .open = open_engine, .close = close_engine};
}
