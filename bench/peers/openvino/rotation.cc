/* OpenVINO's RoPE node. No API makes one: its CPU plugin fuses transformers' formula into it, so a
 * compiled graph counts only if nothing else is left. */
extern "C" {
#include "ops/rotation/workload.h"
#include "peers/engines.h"
}

#include "engine.hpp"

#include <openvino/opsets/opset8.hpp>

#include <algorithm>
#include <climits>

namespace {

namespace op = ov::opset8;
using Value = ov::Output<ov::Node>;

/* The node works in place, on OpenVINO's own copy of the input, which is then copied out. Only a
 * long chain hides those two copies, and on larger calls it would take too long. */
constexpr int CHAIN = 128, MAX_TOKENS = 512;

struct Engine {
    ov::InferRequest request;
    ov::Tensor cos, sin;
    int32_t first_position = -1; /* of the rows that they hold */
};

bool can_do(const workload *base) {
    if (base->what.type != &rotation_workload_type || !scenario_is(&base->what, "rotate"))
        return false;
    const auto *load = reinterpret_cast<const rotation_workload *>(base);
    const rope_spec &spec = load->spec;
    return load->args.tokens <= MAX_TOKENS && spec.dtype == ROPE_F32 && spec.layout == ROPE_HALF &&
           spec.rotary_dim == spec.head_dim && !load->args.axis_stride;
}

Value list(int64_t only) { return op::Constant::create(ov::element::i64, {1}, {only}); }

Value rotated(const Value &x, const Value &cos, const Value &sin, int pairs) {
    const auto slice = [&](int64_t from, int64_t to) {
        return std::make_shared<op::Slice>(x, list(from), list(to), list(1), list(3));
    };
    const auto negated = std::make_shared<op::Multiply>(
        slice(pairs, INT_MAX), op::Constant::create(ov::element::f32, {}, {-1.0F}));
    const auto swapped =
        std::make_shared<op::Concat>(ov::OutputVector{negated, slice(0, pairs)}, -1);
    return std::make_shared<op::Add>(std::make_shared<op::Multiply>(x, cos),
                                     std::make_shared<op::Multiply>(swapped, sin));
}

ov::Shape shape_of(const rotation_workload *load, size_t heads) {
    const size_t tokens = load->args.tokens, width = load->spec.head_dim;
    return load->args.order == ROPE_BHSD ? ov::Shape{1, heads, tokens, width}
                                         : ov::Shape{1, tokens, heads, width};
}

/* Inputs: cosines, sines, then the tensors. Each tensor goes through a chain of `calls` nodes. */
ov::CompiledModel compile(const rotation_workload *load, const std::vector<rope_tensor> &tensors,
                          int calls) {
    ov::ParameterVector inputs;
    ov::OutputVector outputs;
    const auto add_input = [&](int heads) -> Value {
        return inputs.emplace_back(
            std::make_shared<op::Parameter>(ov::element::f32, shape_of(load, heads)));
    };
    const Value cos = add_input(1), sin = add_input(1);
    for (const rope_tensor &tensor : tensors) {
        Value x = add_input(tensor.heads);
        for (int call = 0; call < calls; call++)
            x = rotated(x, cos, sin, load->spec.rotary_dim / 2);
        outputs.push_back(x);
    }
    return compile_for_one_thread(std::make_shared<ov::Model>(outputs, inputs));
}

/* A model makes these full-width rows once for all its layers, so they are not timed. */
void gather(Engine *self, const rotation_workload *load) {
    const rope_table &table = load->split_table;
    const ptrdiff_t pairs = table.row_stride;
    for (ptrdiff_t half = 0; half < 2 * load->args.tokens; half++) {
        const ptrdiff_t row = load->positions[half / 2] * pairs;
        std::copy_n(static_cast<const float *>(table.cos) + row, pairs,
                    self->cos.data<float>() + half * pairs);
        std::copy_n(static_cast<const float *>(table.sin) + row, pairs,
                    self->sin.data<float>() + half * pairs);
    }
    self->first_position = load->positions[0];
}

void run(void *context, int, int) {
    const auto *who = static_cast<variant *>(context);
    auto *self = static_cast<Engine *>(who->state);
    const auto *load = reinterpret_cast<const rotation_workload *>(who->load);
    if (self->first_position != load->positions[0])
        gather(self, load);
    self->request.infer();
}

void close_engine(variant *who) { delete static_cast<Engine *>(who->state); }

bool open_engine(variant *who, const peer_request *how, failure *why) try {
    auto *load = reinterpret_cast<rotation_workload *>(who->load);
    rotation_split_table(load, how->header);
    std::vector<rope_tensor> tensors = {load->args.q};
    if (load->args.k.heads)
        tensors.push_back(load->args.k);
    ov::CompiledModel compiled = compile(load, tensors, how->calls);
    if (!runs_only(compiled, "RoPE", tensors.size() * how->calls))
        return fail(why, FAILED_RUN, "the graph was not fused into RoPE nodes alone");

    auto *self = new Engine{compiled.create_infer_request(), {}, {}};
    who->state = self, who->run = run;
    who->stands_still = true;
    self->cos = self->request.get_input_tensor(0);
    self->sin = self->request.get_input_tensor(1);
    for (size_t i = 0; i < tensors.size(); i++) {
        const ov::Shape form = shape_of(load, tensors[i].heads);
        self->request.set_input_tensor(2 + i, {ov::element::f32, form, load->tensors[i].src});
        self->request.set_output_tensor(i, {ov::element::f32, form, tensors[i].dst});
    }
    return true;
} catch (const ov::Exception &error) {
    return fail(why, FAILED_RUN, "%s", error.what());
}

} // namespace

void openvino_peer_rotation(peer_list *to, const workload *load, int threads) {
    if (threads == 1 && can_do(load))
        to->each[to->count++] = {"openvino",   "OpenVINO", "",      open_engine,
                                 close_engine, CHAIN,      nullptr, nullptr};
}
