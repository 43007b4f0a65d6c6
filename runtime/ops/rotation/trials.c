/* Draws calls of rope_apply with all their options, makes them and checks them. */
#include "base/random.h"
#include "check/arena.h"
#include "check/draw.h"
#include "front/apply.h"
#include "ops/rotation/problem.h"
#include "ops/rotation/reference.h"

#include <inttypes.h>

enum {
    CALLERS_TABLE_ROWS = 24,
    OWN_TABLE_ROWS = 48, /* few, so that positions run off the end */
    MAX_ELEMENTS = 1 << 21
};

typedef struct {
    drawn_tensor src, dst;
    const int64_t *slots;
} operand;

typedef struct {
    rope_args args;
    rope_table table;
    operand q, k;
    int batch;
    const int64_t *positions; /* [axis, sequence, token] */
} drawn_call;

static void draw_size(const trial *one, const rope_spec *spec, rope_args *args) {
    if (one->size) {
        const int room = MAX_ELEMENTS / one->size / spec->head_dim;
        args->tokens = one->size;
        args->q.heads = rope_min(spec->q_heads ? spec->q_heads : 4, 1 + room);
        args->k.heads = rope_min(spec->kv_heads ? spec->kv_heads : 1, 1 + room / 4);
    } else if (one->number % 16 == 7) { /* more heads than any group that shares work */
        args->tokens = 1;
        args->q.heads = ROPE_MAX_NORM_HEADS + 3;
    } else {
        args->tokens = 1 + random_below(one->random, one->number % 3 ? 4 : 19);
        args->q.heads = draw_option(one, 12) ? 0 : 1 + random_below(one->random, 5);
        args->k.heads = args->q.heads && draw_option(one, 8) ? 0 : 1 + random_below(one->random, 2);
        args->batch = draw_option(one, 4) ? 2 : 0;
    }
}

/* Its entries are arbitrary: the kernels must use them as they are. */
static void draw_table(const trial *one, int pairs, drawn_call *call) {
    rope_table *table = &call->table;
    const rope_dtype dtype = (rope_dtype)(ROPE_F32 + random_below(one->random, 4) % 3);
    const int step = 1 + draw_option(one, 3);
    const bool apart = draw_option(one, 2); /* cosines and sines are two arrays */
    *table = (rope_table){.dtype = dtype, .step = step, .by_token = draw_option(one, 2)};
    table->rows = table->by_token ? call->batch * call->args.tokens : CALLERS_TABLE_ROWS;
    table->row_stride = apart ? 0 : 2 * (ptrdiff_t)pairs;
    const ptrdiff_t count = table->rows * pairs * (apart ? 2 * step : 2);
    const ptrdiff_t within_row = step == 2 ? 1 : pairs;
    char *entries = draw_buffer(one, "the caller's table", rope_bytes(dtype, count));
    for (ptrdiff_t i = 0; i < count; i++)
        element_set(entries, i, dtype, 0.7 * random_signed(one->random));
    table->cos = entries;
    table->sin = entries + rope_bytes(dtype, apart ? count / 2 + step - 1 : within_row);
    call->args.table = table;
}

static void draw_angles(const trial *one, const rotation_problem *problem, drawn_call *call) {
    const rope_spec *spec = &problem->spec;
    rope_args *args = &call->args;
    position_request request = {call->batch, (int)args->tokens, ROPE_MAX_AXES,
                                STYLE_ANY,   INT32_MIN,         INT32_MAX};
    args->inverse = draw_option(one, 5);
    args->shift = !one->size && problem->kind != ROPE_CALL_PROLOGUE && one->number % 7 == 3;
    if (args->shift) {
        request.style = STYLE_DELTAS;
    } else if (!one->size && one->number % 5 == 4) {
        draw_table(one, spec->rotary_dim / 2, call);
        request.style = STYLE_IN_TABLE;
        request.lowest = 0;
        request.highest = CALLERS_TABLE_ROWS - 1;
    } else if (rope_needs_seq_len(spec)) {
        request.highest = (int32_t)(spec->seq_len - 1);
    }
    const drawn_positions drawn = draw_positions(one, request);
    call->positions = drawn.all;
    args->positions = drawn.positions;
    args->positions64 = drawn.positions64;
    args->start = drawn.start;
    args->shared_positions = drawn.shared;
    args->axis_stride = drawn.axis_stride;
}

static void draw_prologue(const trial *one, rope_tensor *tensor, int width, bool is_key) {
    const rotation_problem *problem = one->details;
    if (!is_key && problem->mixed && draw_option(one, 4))
        return;
    if (!draw_option(one, 3)) {
        float *weight = draw_buffer(one, "the norm's weight", width * sizeof *weight);
        for (int i = 0; i < width; i++)
            weight[i] = 2 * random_signed(one->random);
        tensor->norm_weight = weight;
        tensor->norm_eps = draw_option(one, 2) ? 1e-5F : 0;
    }
    if (is_key)
        tensor->dst_dtype = (rope_dtype)random_below(one->random, ROPE_BF16 + 1);
    const bool converts = tensor->dst_dtype && tensor->dst_dtype != problem->spec.dtype;
    if (draw_option(one, 3) || !(tensor->norm_weight || converts))
        tensor->scale = 0.0884F;
}

/* One cache for the whole batch, and distinct slots in it in a shuffled order, some negative. */
static void draw_cache(const trial *one, rope_tensor *tensor, operand *made, rope_dtype dtype,
                       rope_shape shape) {
    const int count = shape.batch * (int)shape.tokens;
    int64_t *slots = arena_take("the slots", count * sizeof *slots, true);
    for (int i = 0; i < count; i++) {
        const int other = random_below(one->random, i + 1);
        slots[i] = slots[other];
        slots[other] = random_one_in(one->random, 5) && i ? -1 - i % 2 : i;
    }
    made->slots = slots;
    if (draw_option(one, 2))
        tensor->slots64 = slots;
    else
        tensor->slots = narrow_list(slots, count);
    tensor->slot_count = draw_option(one, 2) ? count : 0;
    made->dst = draw_tensor(one, "K's cache", dtype,
                            (rope_shape){count, shape.heads, 1, shape.width}, ROPE_BSHD);
    made->dst.stated.batch = made->dst.rows.batch.stride = 0;
    if (made->dst.stated.head >= 2 * (ptrdiff_t)shape.width) /* which alone would be ambiguous */
        made->dst.stated.token = made->dst.rows.token.stride / rope_bytes(dtype, 1);
}

static operand draw_operand(const trial *one, const drawn_call *call, rope_tensor *tensor) {
    const rotation_problem *problem = one->details;
    const rope_spec *spec = &problem->spec;
    const bool is_key = tensor == &call->args.k;
    tensor->slice_only = is_key && draw_option(one, 3);
    const rope_shape shape = {call->args.tokens, tensor->heads, call->batch,
                              tensor->slice_only ? spec->rotary_dim : spec->head_dim};
    if (problem->kind == ROPE_CALL_PROLOGUE)
        draw_prologue(one, tensor, shape.width, is_key);
    operand made = {.src = draw_tensor(one, is_key ? "K's source" : "Q's source", spec->dtype,
                                       shape, call->args.order)};
    draw_values(one, &made.src);

    const rope_dtype dtype = tensor->dst_dtype ? tensor->dst_dtype : spec->dtype;
    if (is_key && draw_option(one, 3))
        draw_cache(one, tensor, &made, dtype, shape);
    else if (dtype != spec->dtype || one->number / 2 % 2)
        made.dst =
            draw_tensor(one, is_key ? "K's output" : "Q's output", dtype, shape, call->args.order);
    else
        made.dst = made.src;
    const rope_strides src = made.src.stated, dst = made.dst.stated;
    tensor->src = made.src.data;
    tensor->dst = made.dst.data;
    tensor->src_token_stride = src.token;
    tensor->dst_token_stride = dst.token;
    tensor->src_head_stride = src.head;
    tensor->dst_head_stride = dst.head;
    tensor->src_batch_stride = src.batch;
    tensor->dst_batch_stride = dst.batch;
    return made;
}

/* `listed` counts tokens through the batch. */
static bool check_heads(const trial *one, const drawn_call *call, const token_angles *angles,
                        int listed, bool is_key) {
    const rope_tensor *tensor = is_key ? &call->args.k : &call->args.q;
    const operand *drawn = is_key ? &call->k : &call->q;
    const int sequence = listed / (int)call->args.tokens, token = listed % (int)call->args.tokens;
    const int64_t slot = drawn->slots ? drawn->slots[listed] : token;
    for (int head = 0; slot >= 0 && head < tensor->heads; head++) {
        const char *input = arena_before(tensor_row(&drawn->src, sequence, token, head));
        const char *output = tensor_row(&drawn->dst, sequence, slot, head);
        const rope_dtype dtype = drawn->dst.dtype;
        if (one->with_reference && !compare_row(one, reference_row(angles, tensor, input), output,
                                                dtype, "%c head %d at position %" PRId64,
                                                is_key ? 'K' : 'Q', head, call->positions[listed]))
            return false;
        accept_row(one, output, dtype, (int)(drawn->dst.rows.row_bytes / rope_bytes(dtype, 1)));
    }
    return true;
}

static void check_output(const trial *one, const rope_spec *spec, const drawn_call *call) {
    static reference truth;
    static token_angles angles;
    const rope_args *args = &call->args;
    const int count = call->batch * (int)args->tokens;
    if (one->with_reference)
        reference_init(&truth, spec);
    for (int listed = 0; listed < count; listed++) {
        int64_t positions[ROPE_MAX_AXES];
        for (int axis = 0; axis < ROPE_MAX_AXES; axis++)
            positions[axis] = call->positions[axis * count + listed];
        const int64_t own_row = args->shared_positions ? listed % args->tokens : listed;
        if (one->with_reference)
            reference_token(&angles, &truth, args, positions,
                            call->table.by_token ? own_row : positions[0]);
        if (!check_heads(one, call, &angles, listed, false) ||
            !check_heads(one, call, &angles, listed, true))
            return;
    }
}

void rotation_run_trial(const trial *one) {
    const rotation_problem *problem = one->details;
    const rotation_calls *calls = rotation_calls_of(one->who);
    drawn_call call = {0};
    rope_args *args = &call.args;
    draw_size(one, &problem->spec, args);
    call.batch = args->batch ? args->batch : 1;
    args->order = draw_option(one, 3) ? ROPE_BHSD : ROPE_BSHD;
    draw_angles(one, problem, &call);
    if (args->q.heads)
        call.q = draw_operand(one, &call, &args->q);
    if (args->k.heads)
        call.k = draw_operand(one, &call, &args->k);

    rope_spec spec = problem->spec;
    spec.max_position = OWN_TABLE_ROWS;
    const size_t table_bytes = rotation_table_bytes(one->who, &spec);
    rope_plan plan;
    rope_status status =
        rotation_init(one->who, &plan, &spec,
                      table_bytes ? arena_take("the plan's table", table_bytes, true) : NULL);
    arena_snapshot();
    const int parts = draw_option(one, 3) ? 2 + random_below(one->random, 6) : 1;
    for (int part = parts - 1; part >= 0 && status == ROPE_OK; part--)
        status = one->number % 3 == 0 && parts == 1 ? calls->apply(&plan, args)
                                                    : calls->apply_part(&plan, args, part, parts);
    if (gate_expect_ok(one, status))
        check_output(one, &spec, &call);
}
