/* PyTorch's scaled_dot_product_attention. Only the headers of single operators are included, since
 * the whole of ATen is slow to compile. */
extern "C" {
#include "peers/attention.h"
#include "peers/engines.h"
}

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <c10/core/InferenceMode.h>
#include <torch/headeronly/version.h>

#include <cstdlib>

namespace {

struct Engine {
    const attention_call *call;
    at::Tensor q;
    std::optional<at::Tensor> mask;
    bool is_causal;
    at::Tensor out;
};

at::ScalarType type_of(rope_dtype dtype) {
    if (dtype == ROPE_F32)
        return at::kFloat;
    return dtype == ROPE_F16 ? at::kHalf : at::kBFloat16;
}

/* As [1, head, row, element], which is a view of [row, head, element]. */
at::Tensor rows_at(void *data, const attention_call *call) {
    return at::from_blob(data, {1, call->rows, call->heads, call->head_dim}, type_of(call->dtype))
        .transpose(1, 2);
}

at::Tensor cache_at(void *data, const attention_call *call) {
    const int64_t head_stride = call->cells * call->head_dim;
    return at::from_blob(data, {1, call->kv_heads, call->keys, call->head_dim},
                         {call->kv_heads * head_stride, head_stride, call->head_dim, 1},
                         type_of(call->dtype));
}

/* Its own causality starts from the first cell, so tokens that follow a cache need a mask. */
void *open_engine(const attention_call *call, failure *) {
    const bool is_causal = call->group == 1 && call->rows == call->keys;
    auto *self = new Engine{call, rows_at(call->q, call), std::nullopt, is_causal, {}};
    if (!is_causal && call->rows > call->group)
        self->mask = at::from_blob(attention_mask(call, call->dtype, call->keys),
                                   {call->rows, call->keys}, std::free, type_of(call->dtype));
    return self;
}

/* It has no form that writes to the caller's buffer. */
void run(void *state, cache_layer layer) {
    auto *self = static_cast<Engine *>(state);
    const attention_call *call = self->call;
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    self->out = at::scaled_dot_product_attention(
        self->q, cache_at(layer.k, call), cache_at(layer.v, call), self->mask, 0, self->is_causal,
        call->scale, call->heads != call->kv_heads);
}

void collect(void *state) {
    const auto *self = static_cast<Engine *>(state);
    const c10::InferenceMode no_gradients;
    rows_at(self->call->out, self->call).copy_(self->out);
}

void close_engine(void *state) { delete static_cast<Engine *>(state); }

const attention_operator sdpa = {"pytorch", "PyTorch", open_engine, run,  close_engine,
                                 collect,   false,     true,        false};

/* Without 16-bit arithmetic in the CPU, a prefill in a 16-bit type is many times slower. */
#ifdef __x86_64__
const int MAX_16_BIT_TOKENS = (__builtin_cpu_init(), __builtin_cpu_supports("avx512bf16")) ? 0 : 16;
#else
const int MAX_16_BIT_TOKENS = 0;
#endif

attention_way way(const char *name, rope_dtype dtype, folding folds) noexcept {
    const int max_tokens = dtype == ROPE_F32 ? 0 : MAX_16_BIT_TOKENS;
    return {&sdpa, name, dtype, dtype, CACHE_HEAD_MAJOR, false, folds, max_tokens};
}

} // namespace

const char *pytorch_peer_start(failure *) {
    at::set_num_threads(1);
    return TORCH_VERSION;
}

void pytorch_peer_attention(peer_list *to, const workload *load, int threads) {
    static const attention_way ways[] = {
        way("f32", ROPE_F32, FOLD_NEVER),   way("f32, folded", ROPE_F32, FOLD_OR_SKIP),
        way("f16", ROPE_F16, FOLD_NEVER),   way("f16, folded", ROPE_F16, FOLD_OR_SKIP),
        way("bf16", ROPE_BF16, FOLD_NEVER), way("bf16, folded", ROPE_BF16, FOLD_OR_SKIP),
    };
    for (const attention_way &each : ways)
        attention_offer(to, load, threads, &each);
}
