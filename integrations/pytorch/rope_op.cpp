/* torch.ops.ropetune.rope on the CPU, through PyTorch's stable ABI. ropetune_torch/rope_op.py
 * adds its derivatives. */
#include <algorithm>
#include <atomic>
#include <tuple>

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

#include "../plans.h"

namespace {

using torch::headeronly::ScalarType;
using torch::stable::Tensor;

constexpr int64_t part_elements = 32768; /* PyTorch's own grain for work on each element */
enum { BATCH, HEAD, TOKEN, ELEMENT };

rope_dtype dtype_of(const Tensor &x) {
    const ScalarType type = x.scalar_type();
    STD_TORCH_CHECK(type == ScalarType::Float || type == ScalarType::Half ||
                        type == ScalarType::BFloat16,
                    "ropetune::rope takes float32, float16 and bfloat16");
    return type == ScalarType::Float ? ROPE_F32 : type == ScalarType::Half ? ROPE_F16 : ROPE_BF16;
}

/* The view itself, unless its heads are scattered or it is expanded: to the header, 0 is dense. */
Tensor readable(const Tensor &x) {
    bool plain = x.stride(ELEMENT) == 1;
    for (int axis = BATCH; axis < ELEMENT; axis++)
        plain = plain && (x.stride(axis) || x.size(axis) == 1);
    return plain ? x : torch::stable::contiguous(x);
}

/* Whether [batch, token, pair] is one list of rows, with a step that the header has. */
bool is_table(const Tensor &x) {
    return (x.stride(2) == 1 || x.stride(2) == 2) && x.stride(1) &&
           (x.size(0) == 1 || x.stride(0) == x.size(1) * x.stride(1));
}

/* Dense, with heads and tokens in the order that they have in the memory of `x`. Not empty_like,
 * whose way through the dispatcher takes longer than a token's rotation. */
Tensor new_result(const Tensor &x) {
    const auto size = x.sizes();
    const int inner = x.stride(TOKEN) > x.stride(HEAD) ? HEAD : TOKEN, outer = HEAD + TOKEN - inner;
    int64_t strides[4];
    strides[ELEMENT] = 1;
    strides[inner] = size[ELEMENT];
    strides[outer] = strides[inner] * size[inner];
    strides[BATCH] = strides[outer] * size[outer];
    int32_t dtype;
    AtenTensorHandle result;
    TORCH_ERROR_CODE_CHECK(aoti_torch_get_dtype(x.get(), &dtype));
    TORCH_ERROR_CODE_CHECK(aoti_torch_empty_strided(4, size.data(), strides, dtype,
                                                    aoti_torch_device_type_cpu(), 0, &result));
    return Tensor(result);
}

rope_tensor describe(const Tensor &src, const Tensor &dst) {
    rope_tensor tensor{};
    if (!src.size(HEAD))
        return tensor;
    tensor.src = src.const_data_ptr();
    tensor.dst = dst.mutable_data_ptr();
    tensor.heads = static_cast<int>(src.size(HEAD));
    tensor.src_batch_stride = src.stride(BATCH);
    tensor.dst_batch_stride = dst.stride(BATCH);
    tensor.src_head_stride = src.stride(HEAD);
    tensor.dst_head_stride = dst.stride(HEAD);
    tensor.src_token_stride = src.stride(TOKEN);
    tensor.dst_token_stride = dst.stride(TOKEN);
    return tensor;
}

void check(const Tensor &q, const Tensor &k, const Tensor &cos, const Tensor &sin) {
    STD_TORCH_CHECK(q.dim() == 4 && k.dim() == 4 && q.size(BATCH) == k.size(BATCH) &&
                        q.size(TOKEN) == k.size(TOKEN) && q.size(ELEMENT) == k.size(ELEMENT),
                    "ropetune::rope: q and k must be [batch, heads, tokens, head_dim], and differ "
                    "only in heads");
    STD_TORCH_CHECK(std::max({q.size(BATCH), q.size(HEAD), k.size(HEAD)}) <= INT32_MAX,
                    "ropetune::rope: too many sequences or heads");
    STD_TORCH_CHECK(cos.dim() == 3 && cos.sizes() == sin.sizes() && cos.size(1) == q.size(TOKEN) &&
                        (cos.size(0) == 1 || cos.size(0) == q.size(BATCH)),
                    "ropetune::rope: cos and sin must be [batch or 1, tokens, pairs]");
    STD_TORCH_CHECK(dtype_of(q) == dtype_of(k) && dtype_of(cos) == dtype_of(sin),
                    "ropetune::rope: q and k must have one type, and so must cos and sin");
}

/* On PyTorch's threads if there is enough work. An exception would lose its text there. */
rope_status apply(const rope_plan *plan, const rope_args &args, int64_t elements) {
    if (elements < 2 * part_elements)
        return rope_apply(plan, &args);
    const int64_t parts =
        std::min<int64_t>(elements / part_elements, torch::stable::get_num_threads());
    std::atomic<rope_status> failure{ROPE_OK};
    torch::stable::parallel_for(0, parts, 1, [&](int64_t first, int64_t end) {
        for (int64_t part = first; part < end; part++) {
            const rope_status status =
                rope_apply_part(plan, &args, static_cast<int>(part), static_cast<int>(parts));
            if (status != ROPE_OK)
                failure = status;
        }
    });
    return failure;
}

std::tuple<Tensor, Tensor> rope(Tensor q, Tensor k, Tensor cos, Tensor sin, bool interleaved,
                                bool inverse) {
    check(q, k, cos, sin);
    const rope_plan *plan =
        plan_for_tables(dtype_of(q), interleaved, q.size(ELEMENT), 2 * cos.size(2));
    STD_TORCH_CHECK(plan, "ropetune::rope: 1 to 512 pairs must fit in a head of at most 4096");
    const Tensor q_out = new_result(q), k_out = new_result(k);
    q = readable(q);
    k = readable(k);
    const int64_t elements = q.numel() + k.numel();
    if (!elements)
        return {q_out, k_out};
    const bool is_usable = is_table(cos) && cos.strides() == sin.strides();
    if (!is_usable) {
        cos = torch::stable::contiguous(cos);
        sin = torch::stable::contiguous(sin);
    }

    rope_table table{};
    table.cos = cos.const_data_ptr();
    table.sin = sin.const_data_ptr();
    table.dtype = dtype_of(cos);
    table.step = is_usable ? static_cast<int>(cos.stride(2)) : 1;
    table.row_stride = is_usable ? cos.stride(1) : cos.size(2);
    table.rows = cos.size(0) * cos.size(1);
    table.by_token = 1;
    rope_args args{};
    args.batch = static_cast<int>(q.size(BATCH));
    args.tokens = q.size(TOKEN);
    args.q = describe(q, q_out);
    args.k = describe(k, k_out);
    args.shared_positions = cos.size(0) == 1;
    args.inverse = inverse;
    args.table = &table;

    const rope_status status = apply(plan, args, elements);
    STD_TORCH_CHECK(status == ROPE_OK, "ropetune::rope: ", rope_status_text(status));
    return {q_out, k_out};
}

} // namespace

STABLE_TORCH_LIBRARY(ropetune, library) {
    library.def("rope(Tensor q, Tensor k, Tensor cos, Tensor sin, bool interleaved=False, "
                "bool inverse=False) -> (Tensor, Tensor)");
}

STABLE_TORCH_LIBRARY_IMPL(ropetune, CPU, library) { library.impl("rope", TORCH_BOX(&rope)); }
