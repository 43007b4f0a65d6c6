#include "graph.h"

#include "base/memory.h"
#include "peers/engines.h"

#include <stdlib.h>

const char *ggml_peer_start(failure *why) {
    ggml_cpu_init();
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && !ggml_cpu_has_avx2()) {
        fail(why, FAILED_INPUT, "built without AVX2, which this CPU has; use a native build");
        return NULL;
    }
#endif
    (void)why;
    return ggml_version();
}

enum ggml_type graph_type(rope_dtype dtype) {
    static const enum ggml_type types[] = {
        [ROPE_F32] = GGML_TYPE_F32,   [ROPE_F16] = GGML_TYPE_F16,   [ROPE_BF16] = GGML_TYPE_BF16,
        [ROPE_Q8_0] = GGML_TYPE_Q8_0, [ROPE_Q4_0] = GGML_TYPE_Q4_0,
    };
    return types[dtype];
}

graph graph_open(size_t tensors) {
    struct ggml_context *context = memory_checked(ggml_init((struct ggml_init_params){
        .mem_size = tensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(tensors, false),
        .no_alloc = true}));
    return (graph){.context = context, .nodes = ggml_new_graph_custom(context, tensors, false)};
}

void graph_plan(graph *self) {
    struct ggml_threadpool_params one_thread = ggml_threadpool_params_default(1);
    self->plan = ggml_graph_plan(self->nodes, 1, ggml_threadpool_new(&one_thread));
    self->plan.work_data = memory_zeroed(self->plan.work_size + 1, 1);
}

void graph_run(graph *self) {
    if (ggml_graph_compute(self->nodes, &self->plan) != GGML_STATUS_SUCCESS)
        abort();
}

void graph_close(graph *self) {
    ggml_threadpool_free(self->plan.threadpool);
    ggml_free(self->context);
    free(self->plan.work_data);
}

tensor *graph_in_place(tensor *result) {
    const tensor *source = result->src[0];
    result->data = source->data;
    for (int i = 0; i < GGML_MAX_DIMS; i++)
        result->nb[i] = source->nb[i];
    return result;
}
