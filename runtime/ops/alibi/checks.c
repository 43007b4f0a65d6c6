/* ALiBi's reference, its bound and its random calls. */
#include "base/random.h"
#include "check/arena.h"
#include "check/draw.h"
#include "check/header_gate.h"
#include "front/apply.h"
#include "front/spec.h"
#include "ops/alibi/problem.h"
#include "rotation/probe.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BOUND 5e-7 /* beyond the final rounding, as a share of the score's size plus the bias */
enum { MAX_ROWS = 1 << 15 };

expected_row *alibi_reference(const rope_alibi_spec *spec, const void *input, int keys, int head,
                              int64_t position) {
    const int power = 1 << ilogb(spec->heads);
    const real rank =
        head < power ? (head + 1.0L) / power : (2 * (head - power) + 1.0L) / (2 * power);
    const real slope = spec->gain * exp2l(-spec->max_bias * rank);
    expected_row *row = expect_copy(input, spec->dtype, keys);
    for (int key = 0; key < keys; key++) {
        const real bias = slope * (real)llabs(key - position);
        row->size[key] = (double)(fabsl(row->value[key]) + bias);
        row->value[key] -= bias;
        row->bound[key] = BOUND;
    }
    return row;
}

const alibi_calls *alibi_calls_of(subject who) {
    static const alibi_calls own = {NULL, rope_alibi_apply_part, rope_alibi_kernel_name};
    return who.kernel ? &own : who.header->operations[OPERATION_alibi].calls;
}

rope_status alibi_init(subject who, rope_alibi_plan *plan, const rope_alibi_spec *given) {
    rope_alibi_spec spec = *given;
    spec.portable = who.portable;
    if (!who.kernel)
        return alibi_calls_of(who)->init(plan, &spec);
    const rope_status status = rope_alibi_prepare(plan, &spec);
    rope_force(&plan->choices, who.kernel);
    return status;
}

/* The same call by way of rope_init and rope_apply_part. */
static rope_status call_front(subject who, const rope_alibi_spec *spec, const rope_alibi_args *a,
                              int ith, int nth) {
    const rotation_calls *front = who.header->operations[OPERATION_rotation].calls;
    const rope_spec as_spec = {spec->dtype, .q_heads = spec->heads, .attention_factor = spec->gain,
                               .alibi_max_bias = spec->max_bias, .portable = who.portable};
    const rope_strides src = a->src_strides, dst = a->dst_strides;
    const rope_args args = {a->tokens,
                            a->positions,
                            a->start,
                            .q = {a->src, a->dst, spec->heads, src.token, dst.token, src.head,
                                  dst.head, src.batch, .dst_batch_stride = dst.batch},
                            .positions64 = a->positions64,
                            .batch = a->batch,
                            .order = a->order,
                            .shared_positions = a->shared_positions,
                            .keys = a->keys};
    rope_plan plan;
    const rope_status status = front->init(&plan, &as_spec, NULL);
    return status == ROPE_OK ? front->apply_part(&plan, &args, ith, nth) : status;
}

static bool make_call(const trial *one, const rope_alibi_args *args) {
    const int parts = draw_option(one, 3) ? 2 + random_below(one->random, 6) : 1;
    const bool by_front = !one->who.kernel && one->number % 3 == 1;
    rope_alibi_plan plan;
    rope_status status = alibi_init(one->who, &plan, one->details);
    arena_snapshot();
    for (int part = parts - 1; part >= 0 && status == ROPE_OK; part--)
        status = by_front ? call_front(one->who, one->details, args, part, parts)
                          : alibi_calls_of(one->who)->apply_part(&plan, args, part, parts);
    return gate_expect_ok(one, status);
}

static void run_trial(const trial *one) {
    const rope_alibi_spec *spec = one->details;
    const int tokens =
        one->size ? one->size : 1 + random_below(one->random, one->number % 3 ? 4 : 19);
    const int keys = one->size ? 64 : 1 + random_below(one->random, 200);
    const rope_shape shape = {rope_min(tokens, 1 + MAX_ROWS / spec->heads), spec->heads,
                              1 + draw_option(one, 4), keys};
    const rope_order order = draw_option(one, 3) ? ROPE_BHSD : ROPE_BSHD;
    const drawn_positions at = draw_positions(
        one, (position_request){shape.batch, (int)shape.tokens, 1, STYLE_ANY, 0, INT32_MAX});
    const drawn_tensor src = draw_tensor(one, "the scores", spec->dtype, shape, order);
    const drawn_tensor dst =
        one->number / 2 % 2 ? draw_tensor(one, "the output", spec->dtype, shape, order) : src;
    draw_values(one, &src);
    const rope_alibi_args args = {shape.tokens, keys,           src.data,   dst.data,
                                  at.positions, at.positions64, at.start,   shape.batch,
                                  order,        at.shared,      src.stated, dst.stated};
    if (!make_call(one, &args))
        return;
    for (int listed = 0; listed < shape.batch * shape.tokens; listed++)
        for (int head = 0; head < spec->heads; head++) {
            const int sequence = listed / (int)shape.tokens, token = listed % (int)shape.tokens;
            const char *input = arena_before(tensor_row(&src, sequence, token, head));
            const char *output = tensor_row(&dst, sequence, token, head);
            if (one->with_reference)
                compare_row(one, alibi_reference(spec, input, keys, head, at.all[listed]), output,
                            spec->dtype, "head %d at position %" PRId64, head, at.all[listed]);
            accept_row(one, output, spec->dtype, keys);
        }
}

/* On the model's own spec if it has one. */
static void check_calls(header_gate *gate) {
    const rope_spec first = gate->header->model_spec(0);
    rope_alibi_spec spec = rope_is_alibi(&first) ? rope_alibi_spec_of(&first)
                                                 : (rope_alibi_spec){.heads = 3, .max_bias = 8};
    spec.gain = rope_or(spec.gain, 1);
    for (spec.dtype = ROPE_F32; spec.dtype <= ROPE_BF16; spec.dtype++)
        header_gate_check(gate, "rope_alibi_apply", NULL,
                          (gate_request){run_trial, &spec, .sizes = (const int[]){1, 0}});
}

static void check_kernel(header_gate *gate, const rope_kernel *kernel) {
    for (int heads = 3; heads <= 4; heads++) {
        const rope_alibi_spec spec = {
            .dtype = kernel->key[0], .heads = heads, .max_bias = 8, .gain = 1};
        header_gate_check(gate, kernel->name, kernel,
                          (gate_request){run_trial, &spec, .seed = heads});
    }
}

const operation_checks alibi_checks = {run_trial, check_calls, check_kernel};
