/* OpenVINO's PagedAttention node, which its GenAI library runs. No API makes one: a pass puts it in
 * place of a stateful model's attention, from where it is cut out. The stateful node cannot be
 * timed at one length, as its cache grows with each call. */
extern "C" {
#include "peers/attention.h"
#include "peers/engines.h"
}

#include "engine.hpp"

#include <openvino/opsets/opset13.hpp>
#include <openvino/pass/manager.hpp>
#include <openvino/pass/sdpa_to_paged_attention.hpp>

#include <numeric>

namespace {

namespace op = ov::opset13;
using Value = ov::Output<ov::Node>;
using Parameter = std::shared_ptr<op::Parameter>;

struct Engine {
    const attention_call *call;
    ov::InferRequest request;
    ov::Output<const ov::Node> k_cache, v_cache;
};

ov::element::Type type_of(rope_dtype dtype) {
    return dtype == ROPE_F32 ? ov::element::f32 : ov::element::f16;
}

Parameter parameter(const std::string &name, ov::element::Type type,
                    const ov::PartialShape &shape) {
    auto made = std::make_shared<op::Parameter>(type, shape);
    made->set_friendly_name(name);
    made->output(0).set_names({name});
    return made;
}

Value list(const std::vector<int64_t> &values) {
    return op::Constant::create(ov::element::i64, {values.size()}, values);
}

/* The least that the pass takes for a language model. Its tensors are [batch, head, token,
 * element]. */
std::shared_ptr<ov::Model> stateful_model(const attention_call *call) {
    const Parameter beams = parameter("beam_idx", ov::element::i32, {-1});
    ov::ParameterVector inputs = {beams};
    for (const char *name : {"input_ids", "position_ids", "attention_mask"})
        inputs.push_back(parameter(name, ov::element::i64, {-1, -1}));
    ov::SinkVector stores;

    const auto cached = [&](const std::string &name, int64_t width) -> Value {
        const ov::PartialShape shape = {-1, call->kv_heads, -1, width};
        const Value added = inputs.emplace_back(parameter(name, ov::element::f32, shape));
        const auto state = std::make_shared<ov::op::util::Variable>(
            ov::op::util::VariableInfo{shape, ov::element::f32, name});
        const auto empty = std::make_shared<op::Constant>(
            ov::element::f32, ov::PartialShape{1, call->kv_heads, 0, width}.to_shape());
        const Value past = std::make_shared<op::Gather>(
            std::make_shared<op::ReadValue>(empty, state), beams, list({0}));
        const Value all = std::make_shared<op::Concat>(ov::OutputVector{past, added}, 2);
        stores.push_back(std::make_shared<op::Assign>(all, state));
        const Value repeated = std::make_shared<op::Broadcast>(
            std::make_shared<op::Unsqueeze>(all, list({2})),
            list({1, 1, call->heads / call->kv_heads, 1, 1}), ov::op::BroadcastType::BIDIRECTIONAL);
        return std::make_shared<op::Reshape>(repeated, list({0, call->heads, -1, width}), true);
    };
    const Value k = cached("k", call->head_dim), v = cached("v", call->value_dim);
    const Value q = inputs.emplace_back(
        parameter("q", ov::element::f32, {-1, call->heads, -1, call->head_dim}));
    const Value mask = op::Constant::create(ov::element::f32, {1, 1}, {0});
    const Value out = std::make_shared<op::ScaledDotProductAttention>(q, k, v, mask, false);
    return std::make_shared<ov::Model>(ov::OutputVector{out}, stores, inputs);
}

/* The node's first three inputs are Q and the new K and V, each with one row for each token. */
std::shared_ptr<ov::Model> paged_node_alone(const attention_call *call) {
    const std::shared_ptr<ov::Model> whole = stateful_model(call);
    ov::pass::Manager passes;
    passes.register_pass<ov::pass::SDPAToPagedAttention>();
    passes.run_passes(whole);
    for (const auto &node : whole->get_ops()) {
        if (node->get_type_name() != std::string("PagedAttentionExtension"))
            continue;
        const auto feed = [&](size_t index, const char *name, int64_t heads, int64_t width) {
            node->set_argument(index, parameter(name, ov::element::f32, {-1, heads * width}));
        };
        feed(0, "q", call->heads, call->head_dim);
        feed(1, "k", call->kv_heads, call->head_dim);
        feed(2, "v", call->kv_heads, call->value_dim);
        return std::make_shared<ov::Model>(ov::OutputVector{node->output(0)});
    }
    OPENVINO_THROW("the pass made no PagedAttention node");
}

void bind_inputs(ov::InferRequest &request, const attention_call *call) {
    const auto rows = [&](void *data, size_t heads, size_t width) {
        return ov::Tensor(ov::element::f32, {static_cast<size_t>(call->rows), heads * width}, data);
    };
    request.set_tensor("q", rows(call->q, call->heads, call->head_dim));
    request.set_tensor("k", rows(call->new_k, call->kv_heads, call->head_dim));
    request.set_tensor("v", rows(call->new_v, call->kv_heads, call->value_dim));
    request.set_output_tensor(rows(call->out, call->heads, call->value_dim));

    const auto set_list = [&](const char *name, const std::vector<int32_t> &values) {
        ov::Tensor tensor(ov::element::i32, {values.size()});
        std::copy(values.begin(), values.end(), tensor.data<int32_t>());
        request.set_tensor(name, tensor);
    };
    const auto keys = static_cast<int32_t>(call->keys);
    std::vector<int32_t> pages((keys + PAGE_CELLS - 1) / PAGE_CELLS);
    std::iota(pages.begin(), pages.end(), 0);
    set_list("block_indices", pages);
    set_list("block_indices_begins", {0, static_cast<int32_t>(pages.size())});
    set_list("subsequence_begins", {0, call->rows});
    set_list("past_lens", {keys - call->rows});
    *request.get_tensor("max_context_len").data<int32_t>() = keys;
}

void *open_engine(const attention_call *call, failure *why) try {
    ov::CompiledModel compiled = compile_for_one_thread(
        paged_node_alone(call), {ov::hint::kv_cache_precision(type_of(call->cache.dtype))});
    OPENVINO_ASSERT(runs_only(compiled, "PagedAttention", 1), "the node does not run alone");
    ov::InferRequest request = compiled.create_infer_request();
    bind_inputs(request, call);
    return new Engine{call, request, compiled.input("key_cache.0"),
                      compiled.input("value_cache.0")};
} catch (const ov::Exception &error) {
    fail(why, FAILED_RUN, "%s", error.what());
    return nullptr;
}

void run(void *state, cache_layer layer) {
    auto *self = static_cast<Engine *>(state);
    const attention_call *call = self->call;
    const auto pages = [&](void *data, size_t width) {
        const size_t count = call->cells / PAGE_CELLS, heads = call->kv_heads;
        return ov::Tensor(type_of(call->cache.dtype), {count, heads, PAGE_CELLS, width}, data);
    };
    self->request.set_tensor(self->k_cache, pages(layer.k, call->head_dim));
    self->request.set_tensor(self->v_cache, pages(layer.v, call->value_dim));
    self->request.infer();
}

void close_engine(void *state) { delete static_cast<Engine *>(state); }

const attention_operator paged = {"openvino", "OpenVINO", open_engine, run,  close_engine,
                                  nullptr,    true,       true,        false};

const attention_way ways[] = {
    {&paged, "f32", ROPE_F32, ROPE_F32, CACHE_PAGED, false, FOLD_NEVER, 0},
    {&paged, "f16", ROPE_F32, ROPE_F16, CACHE_PAGED, false, FOLD_NEVER, 0},
};

} // namespace

void openvino_peer_attention(peer_list *to, const workload *load, int threads) {
    for (const attention_way &each : ways)
        attention_offer(to, load, threads, &each);
}
