#include "session.h"

#include "base/memory.h"
#include "peers/engines.h"

#include <stdio.h>
#include <stdlib.h>

static const OrtApi *ort;
static const OrtModelEditorApi *editor;
static OrtEnv *environment;
static OrtMemoryInfo *cpu_memory;

/* For calls that fail only if the benchmark is wrong or memory runs out. */
static void must(OrtStatus *status) {
    if (!status)
        return;
    fprintf(stderr, "bench: ONNX Runtime: %s\n", ort->GetErrorMessage(status));
    exit(FAILED_RUN);
}

const char *onnxruntime_peer_start(failure *why) {
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    editor = ort ? ort->GetModelEditorApi() : NULL;
    if (!editor) {
        fail(why, FAILED_INPUT, "a minimal build, or older than its headers");
        return NULL;
    }
    must(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &environment));
    must(ort->DisableTelemetryEvents(environment));
    must(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &cpu_memory));
    return OrtGetApiBase()->GetVersionString();
}

ONNXTensorElementDataType port_type(rope_dtype dtype) {
    return dtype == ROPE_F32 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
                             : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
}

void port_bind(ports *of, size_t index, const void *data) {
    const port_shape *shape = &of->shapes[index];
    size_t bytes = shape->type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16 ? 2
                   : shape->type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 ? 8
                                                                        : 4;
    for (size_t i = 0; i < shape->rank; i++)
        bytes *= shape->sizes[i];
    ort->ReleaseValue(of->values[index]);
    must(ort->CreateTensorWithDataAsOrtValue(cpu_memory, (void *)data, bytes, shape->sizes,
                                             shape->rank, shape->type, &of->values[index]));
}

size_t port_add(ports *to, const char *name, port_shape shape, const void *data) {
    const size_t index = to->count++;
    snprintf(to->names[index], NAME_BYTES, "%s", name);
    to->name_list[index] = to->names[index];
    to->shapes[index] = shape;
    port_bind(to, index, data);
    return index;
}

static size_t count_names(const char *const *names) {
    size_t count = 0;
    while (names[count])
        count++;
    return count;
}

void session_add(session *self, const node *one) {
    OrtOpAttr *attributes[COUNT_OF(one->attributes)];
    size_t count = 0;
    for (const attribute *each = one->attributes; each->name; each++)
        must(ort->CreateOpAttr(each->name, &each->value, 1, ORT_OP_ATTR_INT, &attributes[count++]));
    OrtNode *made;
    must(editor->CreateNode(one->type, "com.microsoft", one->outputs[0], one->inputs,
                            count_names(one->inputs), one->outputs, count_names(one->outputs),
                            attributes, count, &made));
    if (!self->graph)
        must(editor->CreateGraph(&self->graph));
    must(editor->AddNodeToGraph(self->graph, made));
}

static void describe(const ports *all, OrtValueInfo **into) {
    for (size_t i = 0; i < all->count; i++) {
        OrtTypeInfo *type;
        must(ort->GetTypeInfo(all->values[i], &type));
        must(editor->CreateValueInfo(all->names[i], type, &into[i]));
        ort->ReleaseTypeInfo(type);
    }
}

bool session_open(session *self, failure *why) {
    OrtValueInfo *inputs[MAX_PORTS], *outputs[MAX_PORTS];
    describe(&self->inputs, inputs);
    describe(&self->outputs, outputs);
    must(editor->SetGraphInputs(self->graph, inputs, self->inputs.count));
    must(editor->SetGraphOutputs(self->graph, outputs, self->outputs.count));
    OrtModel *model;
    must(editor->CreateModel((const char *[]){"", "com.microsoft"}, (const int[]){21, 1}, 2,
                             &model));
    must(editor->AddGraphToModel(model, self->graph));

    OrtSessionOptions *settings;
    must(ort->CreateSessionOptions(&settings));
    must(ort->SetIntraOpNumThreads(settings, 1));
    OrtStatus *refusal =
        editor->CreateSessionFromModel(environment, model, settings, &self->opened);
    if (refusal)
        fail(why, FAILED_RUN, "%s", ort->GetErrorMessage(refusal));
    ort->ReleaseStatus(refusal);
    ort->ReleaseSessionOptions(settings);
    ort->ReleaseModel(model);
    return self->opened != NULL;
}

void session_run(session *self) {
    must(ort->Run(self->opened, NULL, self->inputs.name_list,
                  (const OrtValue *const *)self->inputs.values, self->inputs.count,
                  self->outputs.name_list, self->outputs.count, self->outputs.values));
}

void session_close(session *self) {
    ort->ReleaseSession(self->opened);
    for (int i = 0; i < MAX_PORTS; i++) {
        ort->ReleaseValue(self->inputs.values[i]);
        ort->ReleaseValue(self->outputs.values[i]);
    }
}
