/* One random call of attention: fills its tensors, makes it, and checks all that it wrote. */
#include "base/memory.h"
#include "base/random.h"
#include "check/arena.h"
#include "common/hash.h"
#include "ops/attention/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A larger call has only some of its rows compared with the reference. All are in the digest. */
enum { REFERENCE_WORK = 1 << 17, MAX_COMPARED = 48 };

typedef struct {
    drawn_call drawn;
    int64_t spoiled; /* a cell that keeps its NaNs although some rows may see it, or -1 */
} attention_trial;

static int query_count(const attention_call *call) {
    return call->batch * (int)call->args.tokens * call->spec.q_heads;
}

/* The queries of one sequence and KV head are numbered together. */
static query query_at(const attention_call *call, int index) {
    const int tokens = (int)call->args.tokens, heads = call->spec.q_heads;
    return (query){index / tokens / heads, index % tokens, index / tokens % heads};
}

static char *output_of(const attention_call *call, query row) {
    return tensor_row(&call->out, row.sequence, row.token, row.head);
}

static bool is_specified(const attention_trial *of, query row) {
    return of->spoiled < 0 || !attention_sees(&of->drawn.call, row, of->spoiled);
}

static void fill_tensor(const trial *one, const drawn_tensor *tensor, int width, double size) {
    const rope_view *rows = &tensor->rows;
    for (int sequence = 0; sequence < rows->batch.count; sequence++)
        for (int token = 0; token < rows->token.count; token++)
            for (int head = 0; head < rows->head.count; head++)
                draw_elements(one->random, tensor_row(tensor, sequence, token, head), tensor->dtype,
                              width, draw_option(one, 50) ? 0 : size);
}

/* Only what some query sees gets values. The rest of the cache keeps the arena's NaNs. */
static void fill_cache(const trial *one, const attention_trial *of, int64_t cells, double size) {
    const attention_call *call = &of->drawn.call;
    const int rows = query_count(call) / call->batch / call->spec.kv_heads;
    for (int first = 0; first < query_count(call); first += rows)
        for (int64_t cell = 0; cell < cells; cell++) {
            const query any = query_at(call, first);
            int last = first + rows - 1;
            while (last >= first && !attention_sees(call, query_at(call, last), cell))
                last--;
            if (last < first || cell == of->spoiled)
                continue;
            const int64_t row = cache_row_of(call, any.sequence, cell);
            draw_elements(one->random,
                          tensor_row(&call->k, any.sequence, row, kv_head_of(call, any)),
                          call->k.dtype, call->spec.head_dim, size);
            if (call->v.data != call->k.data)
                draw_elements(one->random,
                              tensor_row(&call->v, any.sequence, row, kv_head_of(call, any)),
                              call->v.dtype, call->spec.value_dim, size);
        }
}

static void fill_values(const trial *one, attention_trial *of) {
    static const double odd_sizes[] = {0x1p-15, 8, 4096}; /* the first is subnormal in f16 */
    const attention_call *call = &of->drawn.call;
    const rope_attention_args *args = &call->args;
    const double size =
        draw_option(one, 5) ? odd_sizes[random_below(one->random, COUNT_OF(odd_sizes))] : 2;
    const int cached = (int)(args->keys - (args->step.k ? args->tokens : 0));
    const bool rows_differ = args->tokens > 1 || args->mask.heads > 1;
    of->spoiled = -1;
    if (cached && rows_differ && draw_option(one, 4))
        of->spoiled = cached - 1 - random_below(one->random, rope_min(cached, (int)args->tokens));
    fill_tensor(one, &call->q, call->spec.head_dim, 2);
    fill_tensor(one, &call->new_k, call->spec.head_dim, size);
    fill_tensor(one, &call->new_v, call->spec.value_dim, size);
    fill_cache(one, of, cached, size);
}

/* The threads take turns, in an order that no phase may depend on. */
static bool make_call(const trial *one, const attention_trial *of, int threads) {
    const attention_calls *calls = attention_calls_of(one->who);
    rope_attention_args args = of->drawn.call.args;
    rope_attention_plan plan;
    rope_status status = attention_init(one->who, &plan, &of->drawn.stated);
    args.scratch_bytes = calls->scratch(&plan, &args, threads);
    const size_t skew = one->number % 2 ? 0 : one->number % 61;
    args.scratch = (char *)draw_buffer(one, "the scratch", skew + args.scratch_bytes) + skew;
    if (one->number % 4 > 1)
        memset(args.scratch, 0x7e, args.scratch_bytes); /* huge numbers, in place of NaNs */
    if (status == ROPE_OK && threads == 1 && one->number % 5)
        return gate_expect_ok(one, calls->attend(&plan, &args));
    attention_phase *const phases[] = {calls->store, calls->part, calls->merge};
    for (int phase = args.step.k ? 0 : 1; phase < COUNT_OF(phases); phase++)
        for (int ith = threads - 1; ith >= 0 && status == ROPE_OK; ith--)
            status = phases[phase](&plan, &args, (ith + phase) % threads, threads);
    return gate_expect_ok(one, status);
}

/* Hashes the output. If it `clears`, it puts the NaNs back. */
static uint64_t take_output(const attention_trial *of, bool clears) {
    const attention_call *call = &of->drawn.call;
    uint64_t hash = ROPE_HASH_START;
    for (int i = 0; i < query_count(call); i++) {
        char *row = output_of(call, query_at(call, i));
        if (is_specified(of, query_at(call, i)))
            hash = rope_hash(hash, row, call->out.rows.row_bytes);
        if (clears)
            memset(row, 0xff, call->out.rows.row_bytes);
    }
    return hash;
}

static bool make_calls(const trial *one, const attention_trial *of) {
    const int threads = draw_option(one, 3) ? 2 + random_below(one->random, 6) : 1;
    arena_snapshot();
    if (!make_call(one, of, threads))
        return false;
    if (threads == 1)
        return true;
    const uint64_t shared = take_output(of, true);
    return make_call(one, of, 1) &&
           (take_output(of, false) == shared ||
            gate_reject(one->report, GATE_WRONG, "%d threads give other bits than one", threads));
}

/* Half a level, and what rounding the scale to f16 adds. Q4_0 has no level for the negative of a
 * block's largest value, so values near that may be a whole level off. */
static double quantising_error(const expected_row *row, int index, rope_dtype dtype) {
    const int first = index - index % ROPE_QUANT_BLOCK;
    double largest = 0, error = 0;
    for (int i = first; i < first + ROPE_QUANT_BLOCK; i++) {
        largest = fmax(largest, fabs((double)row->value[i]));
        error = fmax(error, row->size[i] * row->bound[i]);
    }
    const double levels = dtype == ROPE_Q8_0 ? 127 : 8;
    const bool clipped = dtype == ROPE_Q4_0 && fabsl(row->value[index]) > 0.93 * largest;
    return (clipped ? 1 : 0.5) * largest / levels + 0x1p-10 * largest + 0x1p-25 * levels +
           2 * error;
}

static void compare_stored(const trial *one, expected_row *row, const char *stored,
                           rope_dtype dtype, const char *name) {
    row->counts_as_error = false;
    for (int i = 0; i < row->width; i++)
        row->bound[i] = fmax(row->bound[i], 0); /* even a copy is rounded to the cache's type */
    if (rope_is_float(dtype))
        compare_row(one, row, stored, dtype, "the stored %s", name);
    for (int i = 0; i < row->width && !rope_is_float(dtype); i++)
        if (!(fabsl(element_at(stored, i, dtype) - row->value[i]) <=
              quantising_error(row, i, dtype)))
            gate_reject(one->report, GATE_WRONG, "the stored %s: element %d is %.9g, not %.9Lg",
                        name, i, element_at(stored, i, dtype), row->value[i]);
}

static void check_stored(const trial *one, const attention_call *call, int sequence, int token) {
    const rope_attention_spec *spec = &call->spec;
    const int64_t row = cache_row_of(call, sequence, own_cell_of(call, token));
    for (int head = 0; head < spec->kv_heads && row >= 0; head++) {
        const char *k = tensor_row(&call->k, sequence, row, head);
        const char *v = tensor_row(&call->v, sequence, row, head);
        if (one->with_reference)
            compare_stored(one, attention_new_key(call, sequence, token, head), k, spec->k_dtype,
                           "K");
        accept_row(one, k, spec->k_dtype, spec->head_dim);
        if (v == k)
            continue;
        const char *given = tensor_row(&call->new_v, sequence, token, head);
        if (one->with_reference)
            compare_stored(one, expect_copy(given, spec->dtype, spec->value_dim), v, spec->v_dtype,
                           "V");
        accept_row(one, v, spec->v_dtype, spec->value_dim);
    }
}

static void compare_rows(const trial *one, const attention_call *call, const query *rows,
                         int count) {
    expected_row *expected = attention_reference(call, rows, count);
    for (int i = 0; i < count; i++) {
        expected[i].counts_as_error = one->size > 0;
        compare_row(one, &expected[i], output_of(call, rows[i]), call->out.dtype,
                    "head %d of token %d", rows[i].head, rows[i].token);
    }
    free(expected);
}

static void compare_output(const trial *one, const attention_trial *of) {
    const attention_call *call = &of->drawn.call;
    const int all = query_count(call), each = all / call->batch / call->spec.kv_heads;
    const int64_t work = (call->args.keys + 1) * (call->spec.head_dim + call->spec.value_dim);
    const int wanted = rope_min(MAX_COMPARED, 2 + (int)(REFERENCE_WORK / work));
    uint64_t random = *one->random; /* a copy, since a run without the reference must draw alike */
    for (int first = 0; first < all; first += each) {
        query rows[MAX_COMPARED];
        int count = 0;
        for (int i = first; i < first + each && count < MAX_COMPARED; i++)
            if (random_below(&random, all) < wanted && is_specified(of, query_at(call, i)))
                rows[count++] = query_at(call, i);
        if (count)
            compare_rows(one, call, rows, count);
    }
}

void attention_run_trial(const trial *one) {
    static attention_trial made;
    const attention_call *call = &made.drawn.call;
    draw_shapes(one, &made.drawn);
    if (!draw_options(one, &made.drawn))
        return;
    fill_values(one, &made);
    if (!make_calls(one, &made))
        return;
    for (int sequence = 0; sequence < call->batch && call->args.step.k; sequence++)
        for (int token = 0; token < call->args.tokens; token++)
            check_stored(one, call, sequence, token);
    if (one->with_reference)
        compare_output(one, &made);
    for (int i = 0; i < query_count(call); i++) {
        const char *row = output_of(call, query_at(call, i));
        if (is_specified(&made, query_at(call, i)))
            accept_row(one, row, call->out.dtype, call->spec.value_dim);
        else
            memcpy(arena_before(row), row, call->out.rows.row_bytes);
    }
}
