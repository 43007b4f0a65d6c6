/* Specs and calls with one mistake each. They must be refused by name, with nothing written. */
#include "base/memory.h"
#include "check/arena.h"
#include "ops/attention/problem.h"
#include "ops/rotation/problem.h"

#include <math.h>
#include <string.h>

enum { TOKENS = 2, KEYS = 3, WIDTH = 32, THREADS = 2, SEQ_LEN = 8 };

static const struct {
    const char *field;
    rope_attention_spec spec;
} bad_specs[] = {
    {"head_dim", {.q_heads = 1}},
    {"head_dim", {ROPE_MAX_ATTENTION_DIM + 1, .q_heads = 1}},
    {"head_dim", {48, .q_heads = 1, .k_dtype = ROPE_Q8_0}},
    {"value_dim", {32, .value_dim = -1, .q_heads = 1}},
    {"value_dim", {32, .value_dim = 16, .q_heads = 1, .v_dtype = ROPE_Q4_0}},
    {"q_heads", {.head_dim = 32}},
    {"kv_heads", {32, .q_heads = 4, .kv_heads = 3}},
    {"dtype", {32, .q_heads = 1, .dtype = ROPE_Q8_0}},
    {"k_dtype", {32, .q_heads = 1, .k_dtype = ROPE_Q4_0 + 1}},
    {"v_dtype", {32, .q_heads = 1, .v_dtype = ROPE_Q4_0 + 1}},
    {"scale", {32, .q_heads = 1, .scale = NAN}},
    {"scale", {32, .q_heads = 1, .scale = -1}},
    {"softcap", {32, .q_heads = 1, .softcap = INFINITY}},
    {"window", {32, .q_heads = 1, .window = -1}},
};

static void expect_named(const trial *one, const char *field, const char *fault, bool refused) {
    const size_t length = strlen(field);
    if (!refused)
        gate_reject(one->report, GATE_WRONG, "a bad %s gave the wrong status", field);
    else if (!fault || strncmp(fault, field, length) != 0 || fault[length] != ' ')
        gate_reject(one->report, GATE_WRONG, "a bad %s is explained by \"%s\"", field,
                    fault ? fault : "");
    one->report->compared++;
}

static void expect_refusal(const trial *one, const rope_attention_plan *plan,
                           const rope_attention_args *args, const char *field, rope_status status) {
    const attention_calls *calls = attention_calls_of(one->who);
    attention_phase *const phases[] = {calls->store, calls->part, calls->merge};
    bool refused = calls->attend(plan, args) == status;
    for (int i = 0; i < THREADS * COUNT_OF(phases); i++)
        refused &= phases[i / THREADS](plan, args, i % THREADS, THREADS) == status;
    expect_named(one, field, calls->args_fault(plan, args, THREADS), refused);
}

/* The good call is a step, so that a late refusal would show in the cache too. */
static void check_args(const trial *one, const rope_attention_plan *plan,
                       const rope_attention_args *good, const rope_plan *rotation) {
    static const int32_t beyond[KEYS] = {0, SEQ_LEN, 0};
    rope_attention_args args;
#define EXPECT_REFUSAL(status, field, ...)                                                         \
    (args = *good, __VA_ARGS__, expect_refusal(one, plan, &args, field, status))
#define BAD(field, value) EXPECT_REFUSAL(ROPE_BAD_ARGS, #field, args.field = (value))
    BAD(tokens, -1);
    BAD(keys, -1);
    BAD(keys, TOKENS - 1);
    BAD(batch, -1);
    BAD(q, NULL);
    BAD(out, NULL);
    BAD(out, (void *)good->q);
    BAD(k, NULL);
    BAD(v, NULL);
    BAD(scratch, NULL);
    BAD(scratch_bytes, attention_calls_of(one->who)->scratch(plan, good, 1) - 1);
    BAD(order, ROPE_BHSD + 1);
    BAD(cache_order, ROPE_BHSD + 1);
    BAD(cache_rows, KEYS - 1);
    BAD(out_strides, (rope_strides){.token = 1});
    BAD(k_strides, (rope_strides){.token = WIDTH + 1});
    BAD(positions, beyond);
    BAD(key_positions, beyond);
    BAD(step.k, NULL);
    BAD(step.v, NULL);
    BAD(step.norm_eps, -1);
    EXPECT_REFUSAL(ROPE_BAD_ARGS, "rows", args.rows = beyond, args.cache_rows = KEYS);
    EXPECT_REFUSAL(ROPE_BAD_ARGS, "cache_rows", args.rows = beyond);
    EXPECT_REFUSAL(ROPE_BAD_ARGS, "mask.type", args.mask.data = good->q,
                   args.mask.type = ROPE_MASK_BOOL + 1);
    EXPECT_REFUSAL(ROPE_BAD_ARGS, "slopes_scale_mask", args.slopes = good->q,
                   args.slopes_scale_mask = 1);
    EXPECT_REFUSAL(ROPE_BAD_ARGS, "step.rotation", args.rotation = args.step.rotation = rotation);
    EXPECT_REFUSAL(ROPE_BAD_POSITION, "positions", args.step.rotation = rotation,
                   args.positions = beyond);
    EXPECT_REFUSAL(ROPE_BAD_POSITION, "key_positions", args.rotation = rotation,
                   args.key_positions = beyond);
}

static void *zeroed_rows(const char *name, int rows) {
    const size_t bytes = sizeof(float) * rows * WIDTH;
    return memset(arena_take(name, bytes, true), 0, bytes);
}

void attention_check_refusals(const trial *one) {
    const attention_calls *calls = attention_calls_of(one->who);
    const rope_attention_spec spec = {WIDTH, .q_heads = 1, .k_dtype = ROPE_Q8_0};
    const rope_spec rotation_spec = {
        .head_dim = WIDTH,
        .seq_len = SEQ_LEN,
        .scaling = {.type = ROPE_SCALING_DYNAMIC, .original_max_position = 4}};
    rope_attention_plan plan;
    rope_plan rotation;
    if (!gate_expect_ok(one, attention_init(one->who, &plan, &spec)) ||
        !gate_expect_ok(one, rotation_init(one->who, &rotation, &rotation_spec, NULL)))
        return;
    const void *inputs = zeroed_rows("the inputs", TOKENS);
    rope_attention_args good = {
        TOKENS,
        KEYS,
        inputs,
        arena_take("the output", sizeof(float) * TOKENS * WIDTH, true),
        arena_take("the cache of K", rope_bytes(ROPE_Q8_0, KEYS * WIDTH), true),
        arena_take("the cache of V", rope_bytes(ROPE_Q8_0, KEYS * WIDTH), true),
        .step = {.k = inputs, .v = inputs}};
    good.scratch_bytes = calls->scratch(&plan, &good, THREADS);
    good.scratch = arena_take("the scratch", good.scratch_bytes, true);
    arena_snapshot();
    if (calls->args_fault(&plan, &good, THREADS))
        gate_reject(one->report, GATE_WRONG, "a valid call has a fault");
    check_args(one, &plan, &good, &rotation);
    expect_named(one, "nth", calls->args_fault(&plan, &good, 0),
                 calls->part(&plan, &good, THREADS, THREADS) == ROPE_BAD_ARGS);
    for (int i = 0; i < COUNT_OF(bad_specs); i++)
        expect_named(one, bad_specs[i].field, calls->spec_fault(&bad_specs[i].spec),
                     calls->init(&plan, &bad_specs[i].spec) == ROPE_BAD_SPEC);
    expect_refusal(one, &plan, &good, "plan", ROPE_BAD_SPEC);
}
