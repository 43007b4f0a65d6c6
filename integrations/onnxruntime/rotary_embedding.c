/* ONNX Runtime's custom operator ropetune.RotaryEmbedding(x, cos, sin, positions): that of opset
 * 23 or, with the attribute `contrib`, com.microsoft's with its inputs in this order. */
#include <stdlib.h>

#include "../plans.h"
#include "onnxruntime_c_api.h"

#define API_VERSION 24      /* the first to show a shape without allocating */
#define PART_ELEMENTS 65536 /* less than this is done before another thread could start */
#define MAX_PARTS 64

#define TRY(call)                                                                                  \
    do {                                                                                           \
        OrtStatus *failure = (call);                                                               \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

enum { X, COS, SIN, POSITIONS, INPUTS };

typedef struct typed_op {
    OrtCustomOp op;
    ONNXTensorElementDataType type;
    rope_dtype dtype;
} typed_op;

typedef struct kernel {
    rope_dtype dtype;
    int64_t interleaved, heads, rotary_dim, contrib;
} kernel;

typedef struct input {
    bool given;
    const void *data;
    const int64_t *shape;
    size_t rank;
} input;

typedef struct work {
    const rope_plan *plan;
    rope_args args;
    rope_table table;
    int parts;
    rope_status status;
} work;

static const OrtApi *ort;

static OrtStatus *read_input(const OrtKernelContext *context, size_t index, input *in) {
    const OrtValue *value = NULL;
    ONNXTensorElementDataType type;
    TRY(ort->KernelContext_GetInput(context, index, &value));
    in->given = value != NULL;
    if (!value)
        return NULL;
    TRY(ort->GetTensorElementTypeAndShapeDataReference(value, &type, &in->shape, &in->rank));
    return ort->GetTensorData(value, &in->data);
}

static bool lists_tokens(const input *in, size_t rank, const rope_args *args) {
    return in->rank == rank && in->shape[0] == args->batch && in->shape[1] == args->tokens;
}

/* These two return what is wrong with the inputs, or NULL. */
static const char *describe_rows(const kernel *k, const input *in, work *w) {
    const input *cos = &in[COS], *positions = &in[POSITIONS];
    if (!positions->given) {
        w->table.by_token = 1;
        w->table.rows = w->args.batch * w->args.tokens;
        return lists_tokens(cos, 3, &w->args) ? NULL
                                              : "RotaryEmbedding: without position_ids, cos_cache "
                                                "must be [batch, tokens, pairs]";
    }
    if (cos->rank != 2)
        return "RotaryEmbedding: with position_ids, cos_cache must be [positions, pairs]";
    w->table.rows = cos->shape[0];
    if (k->contrib && (!positions->rank || (positions->rank == 1 && positions->shape[0] == 1)))
        w->args.start = *(const int64_t *)positions->data;
    else if (lists_tokens(positions, 2, &w->args))
        w->args.positions64 = positions->data;
    else
        return "RotaryEmbedding: position_ids must be [batch, tokens]";
    return NULL;
}

static const char *describe(const kernel *k, const input *in, work *w) {
    const input *x = &in[X], *cos = &in[COS];
    if (!cos->rank || cos->rank != in[SIN].rank ||
        memcmp(cos->shape, in[SIN].shape, cos->rank * sizeof *cos->shape) != 0)
        return "RotaryEmbedding: cos_cache and sin_cache must be tables of one shape";
    const int64_t width = x->shape[x->rank - 1], covered = 2 * cos->shape[cos->rank - 1];
    int64_t heads = x->rank == 4 ? x->shape[1] : k->heads;
    if (!heads && k->contrib && !k->rotary_dim && covered)
        heads = width / covered;
    if (heads < 1 || (heads | x->shape[0]) > INT32_MAX || (x->rank == 3 && width % heads))
        return "RotaryEmbedding: num_heads must divide the hidden size";
    const int64_t head_dim = x->rank == 4 ? width : width / heads;
    const int64_t rotary_dim = k->rotary_dim ? k->rotary_dim : head_dim;
    /* com.microsoft's also takes tables as wide as the head, and reads them as narrow ones. */
    if (covered != rotary_dim && !(k->contrib && covered == head_dim))
        return "RotaryEmbedding: cos_cache must be half as wide as the rotated part of a head";
    w->plan = plan_for_tables(k->dtype, k->interleaved, head_dim, rotary_dim);
    if (!w->plan)
        return "RotaryEmbedding: the rotated width must be even and at most 1024, within a head of "
               "at most 4096";
    w->table = (rope_table){.cos = cos->data, .sin = in[SIN].data, .dtype = k->dtype};
    w->args.batch = (int)x->shape[0];
    w->args.tokens = x->shape[x->rank - 2];
    w->args.order = x->rank == 4 ? ROPE_BHSD : ROPE_BSHD;
    w->args.q.src = x->data;
    w->args.q.heads = (int)heads;
    w->args.table = &w->table;
    return describe_rows(k, in, w);
}

static void run_part(void *shared, size_t part) {
    work *w = shared;
    const rope_status status = rope_apply_part(w->plan, &w->args, (int)part, w->parts);
    if (part == 0) /* all parts fail or none */
        w->status = status;
}

static OrtStatus *compute(void *state, OrtKernelContext *context) {
    const kernel *k = state;
    input in[INPUTS] = {0};
    size_t count;
    TRY(ort->KernelContext_GetInputCount(context, &count));
    for (size_t i = 0; i < count && i < INPUTS; i++)
        TRY(read_input(context, i, &in[i]));
    if (in[X].rank != 3 && in[X].rank != 4)
        return ort->CreateStatus(ORT_INVALID_ARGUMENT, "RotaryEmbedding: x must have 3 or 4 axes");

    OrtValue *output;
    TRY(ort->KernelContext_GetOutput(context, 0, in[X].shape, in[X].rank, &output));
    int64_t elements = 1;
    for (size_t axis = 0; axis < in[X].rank; axis++)
        elements *= in[X].shape[axis];
    if (!elements)
        return NULL;

    work w = {.parts = 1};
    TRY(ort->GetTensorMutableData(output, &w.args.q.dst));
    const char *fault = describe(k, in, &w);
    if (fault)
        return ort->CreateStatus(ORT_INVALID_ARGUMENT, fault);
    while (w.parts < MAX_PARTS && elements >= 2 * (int64_t)w.parts * PART_ELEMENTS)
        w.parts *= 2;
    if (w.parts == 1)
        run_part(&w, 0);
    else
        TRY(ort->KernelContext_ParallelFor(context, run_part, (size_t)w.parts, 0, &w));
    return w.status ? ort->CreateStatus(ORT_INVALID_ARGUMENT, rope_status_text(w.status)) : NULL;
}

static int64_t attribute_or_zero(const OrtKernelInfo *info, const char *name) {
    int64_t value = 0;
    ort->ReleaseStatus(ort->KernelInfoGetAttribute_int64(info, name, &value));
    return value;
}

static OrtStatus *create(const OrtCustomOp *op, const OrtApi *api, const OrtKernelInfo *info,
                         void **state) {
    kernel *k = *state = malloc(sizeof *k);
    if (!k)
        return api->CreateStatus(ORT_FAIL, "RotaryEmbedding: out of memory");
    *k = (kernel){.dtype = ((const typed_op *)op)->dtype,
                  .interleaved = attribute_or_zero(info, "interleaved") == 1,
                  .heads = attribute_or_zero(info, "num_heads"),
                  .rotary_dim = attribute_or_zero(info, "rotary_embedding_dim"),
                  .contrib = attribute_or_zero(info, "contrib")};
    return NULL;
}

/* ONNX Runtime asks for an operator's description piece by piece. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
static const char *name(const OrtCustomOp *op) { return "RotaryEmbedding"; }
static const char *provider(const OrtCustomOp *op) { return NULL; /* the CPU's */ }
static size_t input_count(const OrtCustomOp *op) { return INPUTS; }
static size_t output_count(const OrtCustomOp *op) { return 1; }
static OrtMemType memory(const OrtCustomOp *op, size_t index) { return OrtMemTypeDefault; }

static ONNXTensorElementDataType type(const OrtCustomOp *op, size_t index) {
    return index == POSITIONS ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 : ((const typed_op *)op)->type;
}

static OrtCustomOpInputOutputCharacteristic need(const OrtCustomOp *op, size_t index) {
    return index == POSITIONS ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
}

/* The result has the shape of x, where that is known. */
static OrtStatus *infer_shape(const OrtCustomOp *op, OrtShapeInferContext *context) {
    OrtTensorTypeAndShapeInfo *x;
    size_t rank;
    int64_t sizes[4];
    const char *names[4];
    TRY(ort->ShapeInferContext_GetInputTypeShape(context, X, &x));
    TRY(ort->GetDimensionsCount(x, &rank));
    if (rank != 3 && rank != 4)
        return NULL;
    TRY(ort->GetDimensions(x, sizes, rank));
    TRY(ort->GetSymbolicDimensions(x, names, rank));
    for (size_t axis = 0; axis < rank; axis++)
        if (sizes[axis] < 0 && !*names[axis])
            return NULL; /* ONNX Runtime would record a size without a name as the number -1 */
    return ort->ShapeInferContext_SetOutputTypeShape(context, 0, x);
}

/* It may take the memory of an x that nothing else reads, which halves the cache needed. */
static size_t may_overwrite(int **inputs, int **outputs) {
    static int first;
    *inputs = *outputs = &first;
    return 1;
}

static void release_indices(int *inputs, int *outputs) {}

#define OPERATOR                                                                                   \
    {.version = API_VERSION,                                                                       \
     .GetName = name,                                                                              \
     .GetExecutionProviderType = provider,                                                         \
     .GetInputTypeCount = input_count,                                                             \
     .GetOutputTypeCount = output_count,                                                           \
     .GetInputType = type,                                                                         \
     .GetOutputType = type,                                                                        \
     .GetInputCharacteristic = need,                                                               \
     .GetOutputCharacteristic = need,                                                              \
     .GetInputMemoryType = memory,                                                                 \
     .CreateKernelV2 = create,                                                                     \
     .KernelComputeV2 = compute,                                                                   \
     .KernelDestroy = free,                                                                        \
     .InferOutputShapeFn = infer_shape,                                                            \
     .GetMayInplace = may_overwrite,                                                               \
     .ReleaseMayInplace = release_indices}

static const typed_op operators[] = {{OPERATOR, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, ROPE_F32},
                                     {OPERATOR, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, ROPE_F16},
                                     {OPERATOR, ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, ROPE_BF16}};

OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base) {
    const OrtApi *api = base->GetApi(API_VERSION);
    if (!api)
        return base->GetApi(1)->CreateStatus(ORT_FAIL, "ropetune needs ONNX Runtime 1.24 or later");
    ort = api;
    OrtCustomOpDomain *domain; /* must outlive the sessions, and nothing says when they end */
    TRY(ort->CreateCustomOpDomain("ropetune", &domain));
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        TRY(ort->CustomOpDomain_Add(domain, &operators[i].op));
    return ort->AddCustomOpDomain(options, domain);
}
