/* ONNX Runtime's com.microsoft RotaryEmbedding, on one thread, with the caller's buffers bound. */
#include "ops/rotation/workload.h"
#include "peer.h"

#ifndef HAVE_ONNXRUNTIME
const peer onnxruntime_peer = {.name = "onnxruntime", .title = "ONNX Runtime"};
#else

#include "base/memory.h"

#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_RANK = 4, MAX_PORTS = 5, NAME_BYTES = 24 };

static const OrtApi *ort;
static const OrtModelEditorApi *editor;
static OrtEnv *environment;

/* A graph's inputs, or its outputs. */
typedef struct {
    size_t count;
    char names[MAX_PORTS][NAME_BYTES];
    const char *name_list[MAX_PORTS];
    OrtValue *values[MAX_PORTS];
    OrtValueInfo *types[MAX_PORTS];
} ports;

typedef struct {
    OrtSession *session;
    OrtMemoryInfo *memory;
    ports inputs, outputs;
    int64_t *positions;
} engine;

/* For calls that fail only if this file is wrong or memory runs out. */
static void must(OrtStatus *status) {
    if (!status)
        return;
    fprintf(stderr, "bench: ONNX Runtime: %s\n", ort->GetErrorMessage(status));
    exit(FAILED_RUN);
}

static const char *start(failure *why) {
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    editor = ort ? ort->GetModelEditorApi() : NULL;
    if (!editor) {
        fail(why, FAILED_INPUT, "a minimal build, or older than its headers");
        return NULL;
    }
    must(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &environment));
    must(ort->DisableTelemetryEvents(environment));
    return OrtGetApiBase()->GetVersionString();
}

static bool can_do(const workload *base) {
    const rotation_workload *load = (const rotation_workload *)base;
    return base->what.type == &rotation_workload_type && scenario_is(&base->what, "copy") &&
           load->spec.dtype != ROPE_BF16 && !load->spec.rotary_offset && !load->args.axis_stride;
}

typedef struct {
    ONNXTensorElementDataType type;
    size_t element_bytes, rank;
    int64_t sizes[MAX_RANK];
} port_shape;

static void add_port(engine *self, ports *to, const char *name, port_shape form, const void *data) {
    const size_t index = to->count++;
    snprintf(to->names[index], NAME_BYTES, "%s", name);
    to->name_list[index] = to->names[index];
    size_t bytes = form.element_bytes;
    for (size_t i = 0; i < form.rank; i++)
        bytes *= form.sizes[i];
    must(ort->CreateTensorWithDataAsOrtValue(self->memory, (void *)data, bytes, form.sizes,
                                             form.rank, form.type, &to->values[index]));
    OrtTypeInfo *type;
    must(ort->GetTypeInfo(to->values[index], &type));
    must(editor->CreateValueInfo(name, type, &to->types[index]));
    ort->ReleaseTypeInfo(type);
}

static OrtOpAttr *attribute(const char *name, int64_t value) {
    OrtOpAttr *made;
    must(ort->CreateOpAttr(name, &value, 1, ORT_OP_ATTR_INT, &made));
    return made;
}

/* Q or K goes through `calls` nodes, each of which reads what the one before it wrote. */
static void add_chain(engine *self, OrtGraph *graph, const rotation_workload *load, int calls,
                      bool is_key, port_shape form) {
    const rope_tensor *tensor = is_key ? &load->args.k : &load->args.q;
    const int64_t tokens = load->args.tokens, heads = tensor->heads,
                  width = load->tensors[is_key].width;
    form = load->args.order == ROPE_BHSD
               ? (port_shape){form.type, form.element_bytes, 4, {1, heads, tokens, width}}
               : (port_shape){form.type, form.element_bytes, 3, {1, tokens, heads * width}};
    for (int call = 0; call < calls; call++) {
        char from[NAME_BYTES], to[NAME_BYTES];
        snprintf(from, sizeof from, "%c%d", "qk"[is_key], call);
        snprintf(to, sizeof to, "%c%d", "qk"[is_key], call + 1);
        if (call == 0)
            add_port(self, &self->inputs, from, form, tensor->src);
        if (call == calls - 1)
            add_port(self, &self->outputs, to, form, tensor->dst);
        OrtOpAttr *attributes[] = {attribute("interleaved", load->spec.layout),
                                   attribute("num_heads", heads),
                                   attribute("rotary_embedding_dim", load->spec.rotary_dim)};
        OrtNode *node;
        must(editor->CreateNode("RotaryEmbedding", "com.microsoft", to,
                                (const char *[]){from, "positions", "cos", "sin"}, 4,
                                (const char *[]){to}, 1, attributes, COUNT_OF(attributes), &node));
        must(editor->AddNodeToGraph(graph, node));
    }
}

static OrtModel *new_model(engine *self, rotation_workload *load, int calls,
                           const header_api *header) {
    const rope_table table = *rotation_split_table(load, header);
    const port_shape angles = {table.dtype == ROPE_F32 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
                                                       : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
                               rope_bytes(table.dtype, 1),
                               2,
                               {table.rows, table.row_stride}};
    const port_shape positions = {
        ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, sizeof(int64_t), 2, {1, load->args.tokens}};
    add_port(self, &self->inputs, "positions", positions, self->positions);
    add_port(self, &self->inputs, "cos", angles, table.cos);
    add_port(self, &self->inputs, "sin", angles, table.sin);
    OrtGraph *graph;
    must(editor->CreateGraph(&graph));
    for (int is_key = 0; is_key < 2; is_key++)
        if (load->tensors[is_key].heads)
            add_chain(self, graph, load, calls, is_key, angles);
    must(editor->SetGraphInputs(graph, self->inputs.types, self->inputs.count));
    must(editor->SetGraphOutputs(graph, self->outputs.types, self->outputs.count));
    OrtModel *made;
    must(
        editor->CreateModel((const char *[]){"", "com.microsoft"}, (const int[]){21, 1}, 2, &made));
    must(editor->AddGraphToModel(made, graph));
    return made;
}

static void run(void *context, int ith, int nth) {
    (void)ith, (void)nth;
    const variant *who = context;
    const rotation_workload *load = (const rotation_workload *)who->load;
    engine *self = who->state;
    for (int i = 0; i < load->args.tokens; i++)
        self->positions[i] = load->positions[i];
    must(ort->Run(self->session, NULL, self->inputs.name_list,
                  (const OrtValue *const *)self->inputs.values, self->inputs.count,
                  self->outputs.name_list, self->outputs.count, self->outputs.values));
}

static void close_engine(variant *who) {
    engine *self = who->state;
    ort->ReleaseSession(self->session);
    for (int i = 0; i < MAX_PORTS; i++) {
        ort->ReleaseValue(self->inputs.values[i]);
        ort->ReleaseValue(self->outputs.values[i]);
    }
    ort->ReleaseMemoryInfo(self->memory);
    free(self->positions), free(self);
}

static bool open_engine(variant *who, int calls, const header_api *header, failure *why) {
    rotation_workload *load = (rotation_workload *)who->load;
    engine *self = memory_zeroed(1, sizeof *self);
    who->state = self, who->run = run;
    self->positions = memory_zeroed(load->args.tokens, sizeof *self->positions);
    must(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &self->memory));
    OrtModel *graph = new_model(self, load, calls, header);
    OrtSessionOptions *settings;
    must(ort->CreateSessionOptions(&settings));
    must(ort->SetIntraOpNumThreads(settings, 1));
    OrtStatus *refusal =
        editor->CreateSessionFromModel(environment, graph, settings, &self->session);
    if (refusal)
        fail(why, FAILED_RUN, "%s", ort->GetErrorMessage(refusal));
    ort->ReleaseStatus(refusal);
    ort->ReleaseSessionOptions(settings);
    ort->ReleaseModel(graph);
    return self->session != NULL;
}

const peer onnxruntime_peer = {.name = "onnxruntime",
                               .title = "ONNX Runtime",
                               .start = start,
                               .can_do = can_do,
                               .open = open_engine,
                               .close = close_engine};
#endif
