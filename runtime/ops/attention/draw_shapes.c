/* The spec and the counts of a trial's call, and where its tensors lie. */
#include "base/memory.h"
#include "base/random.h"
#include "check/arena.h"
#include "ops/attention/draw.h"

/* The keys are cut down until a call has about this many multiply-adds, but not below a few more
 * than one block of cells. */
enum { WORK = 1 << 18, ENOUGH_KEYS = ROPE_BLOCK_CELLS + 6, MOST_KEYS = 700 };

static int from_one_to(const trial *one, int most) { return 1 + random_below(one->random, most); }

static rope_dtype draw_dtype(const trial *one, rope_dtype last) {
    return (rope_dtype)from_one_to(one, last);
}

static int draw_width(const trial *one, rope_dtype dtype) {
    const int most = draw_option(one, 12) ? 576 : draw_option(one, 3) ? 128 : 40;
    const int block = draw_option(one, 2) && rope_is_float(dtype) ? 16 : element_block(dtype);
    return from_one_to(one, most / block) * block;
}

/* Whatever a tuned kernel may depend on. */
static attention_problem draw_problem(const trial *one) {
    attention_problem made = {.v_is_k = draw_option(one, 6)};
    rope_attention_spec *spec = &made.spec;
    spec->k_dtype = draw_option(one, 3) ? ROPE_F16 : draw_dtype(one, ROPE_Q4_0);
    spec->head_dim = draw_width(one, spec->k_dtype);
    const bool alike = draw_option(one, 2);
    const int block = element_block(spec->k_dtype);
    spec->v_dtype = alike || made.v_is_k ? spec->k_dtype : draw_dtype(one, ROPE_Q4_0);
    spec->value_dim = alike         ? spec->head_dim
                      : made.v_is_k ? from_one_to(one, spec->head_dim / block) * block
                                    : draw_width(one, spec->v_dtype);
    spec->kv_heads = 1;
    spec->q_heads = from_one_to(one, 8);
    made.tokens = one->number % 3 == 1 ? ROPE_FEW_ROWS + 1 : 1;
    made.unrotated = spec->head_dim > 1 && draw_option(one, 4);
    return made;
}

static int draw_tokens(const trial *one, int group, bool many_rows, bool narrow) {
    const int most_of_few = ROPE_FEW_ROWS / group;
    if (!many_rows)
        return draw_option(one, 2) ? from_one_to(one, most_of_few) : 1;
    const int more_rows = draw_option(one, narrow ? 4 : 16) ? 300 : 16;
    return most_of_few + from_one_to(one, 1 + more_rows / group);
}

static void draw_counts(const trial *one, const attention_problem *problem, attention_call *call) {
    rope_attention_spec *spec = &call->spec;
    const int own_group = spec->q_heads / spec->kv_heads;
    const bool many_rows = problem->tokens * own_group > ROPE_FEW_ROWS;
    const int group = own_group > 8 && !one->size ? from_one_to(one, 12)
                      : draw_option(one, 4)       ? from_one_to(one, 8)
                                                  : own_group;
    const int widths = rope_padded(spec->head_dim) + rope_padded(spec->value_dim);
    const int tokens = draw_tokens(one, group, many_rows, widths <= 64);
    const int per_key = tokens * group * widths, room = 1 + WORK / ENOUGH_KEYS / per_key;
    spec->kv_heads = from_one_to(one, rope_min(room + draw_option(one, 3), 9));
    spec->q_heads = group * spec->kv_heads;
    call->batch = draw_option(one, 5) ? 2 + draw_option(one, 3) : 1;
    const int affordable = WORK / (per_key * spec->kv_heads * call->batch);
    const int most = affordable < ENOUGH_KEYS ? ENOUGH_KEYS : rope_min(affordable, MOST_KEYS);
    call->args.tokens = tokens;
    call->args.keys = one->size              ? tokens + rope_min(4 * one->size, most)
                      : draw_option(one, 40) ? 0
                                             : from_one_to(one, most);
    call->args.batch = call->batch > 1 ? call->batch : draw_option(one, 2);
}

static void draw_scalars(const trial *one, drawn_call *drawn) {
    static const double softcaps[] = {1e-6, 0.5, 5, 30, 50, 1e6};
    rope_attention_spec *spec = &drawn->call.spec;
    spec->dtype = draw_option(one, 2) ? draw_dtype(one, ROPE_BF16) : ROPE_F32;
    spec->scale = draw_option(one, 3) ? from_one_to(one, 40) / 100.0 : 0;
    if (draw_option(one, 10)) /* huge scores, of either sign */
        spec->scale = 1e6 / (1 << random_below(one->random, 18));
    spec->softcap =
        draw_option(one, 5) ? softcaps[random_below(one->random, COUNT_OF(softcaps))] : 0;
    spec->window = draw_option(one, 4) ? from_one_to(one, (int)drawn->call.args.keys + 2) : 0;
    drawn->stated = *spec;
    if (!draw_option(one, 2))
        return;
    drawn->stated.value_dim *= spec->value_dim != spec->head_dim;
    drawn->stated.kv_heads *= spec->kv_heads != spec->q_heads;
    drawn->stated.dtype *= spec->dtype != ROPE_F32;
    drawn->stated.k_dtype *= spec->k_dtype != ROPE_F32;
    drawn->stated.v_dtype *= spec->v_dtype != spec->k_dtype;
}

static drawn_tensor draw_rows(const trial *one, const char *name, rope_dtype dtype,
                              rope_shape shape, rope_order order) {
    drawn_tensor made = draw_tensor(one, name, dtype, shape, order);
    draw_reversal(one, &made);
    return made;
}

static drawn_tensor draw_by_token(const trial *one, const attention_call *call, const char *name,
                                  int heads, int width) {
    const rope_shape shape = {call->args.tokens, heads, call->batch, width};
    return draw_rows(one, name, call->spec.dtype, shape, call->args.order);
}

/* No row of the cache comes twice, so that a step can store in any. */
static const int32_t *draw_row_list(const trial *one, int count, int cache_rows) {
    int32_t *all = arena_take("the list of rows", cache_rows * sizeof *all, true);
    const bool shuffled = draw_option(one, 2), padded = draw_option(one, 2);
    for (int i = 0; i < cache_rows; i++) {
        const int other = shuffled ? random_below(one->random, i + 1) : i;
        all[i] = all[other];
        all[other] = i;
    }
    for (int i = 0; i < cache_rows && padded; i++)
        if (random_one_in(one->random, 5))
            all[i] = random_one_in(one->random, 2) ? -1 : INT32_MIN;
    return all + cache_rows - count;
}

static drawn_tensor draw_cache(const trial *one, const attention_call *call, const char *name,
                               rope_dtype dtype, rope_shape shape) {
    drawn_tensor made = draw_rows(one, name, dtype, shape, call->args.cache_order);
    if (call->args.rows && shape.batch == 1)
        made.rows.batch.stride = made.stated.batch = 0;
    else if (call->args.rows)
        made.stated.batch = tensor_strides(&made).batch;
    return made;
}

static void draw_caches(const trial *one, attention_call *call, bool v_is_k) {
    const rope_attention_spec *spec = &call->spec;
    rope_attention_args *args = &call->args;
    const bool has_list = draw_option(one, 4), shared = has_list && draw_option(one, 2);
    const int cells = (int)args->keys * (has_list ? call->batch : 1);
    const int cache_rows = cells + (draw_option(one, 3) || !cells ? from_one_to(one, 9) : 0);
    args->cache_order = draw_option(one, 3) ? ROPE_BHSD : ROPE_BSHD;
    args->cache_rows = has_list || cache_rows > cells ? cache_rows : 0;
    args->rows = has_list ? draw_row_list(one, cells, cache_rows) : NULL;
    rope_shape shape = {cache_rows, spec->kv_heads, shared ? 1 : call->batch, spec->head_dim};
    call->k = draw_cache(one, call, "the cache of K", spec->k_dtype, shape);
    shape.width = spec->value_dim;
    call->v = v_is_k ? call->k : draw_cache(one, call, "the cache of V", spec->v_dtype, shape);
    args->k = call->k.data, args->k_strides = call->k.stated;
    args->v = call->v.data;
    args->v_strides = v_is_k && draw_option(one, 2) ? (rope_strides){0} : call->v.stated;
}

static void draw_step(const trial *one, attention_call *call) {
    const rope_attention_spec *spec = &call->spec;
    call->new_k = draw_by_token(one, call, "the new K", spec->kv_heads, spec->head_dim);
    if (call->args.v != call->args.k)
        call->new_v = draw_by_token(one, call, "the new V", spec->kv_heads, spec->value_dim);
    call->args.step = (rope_step){call->new_k.data, call->new_v.data,
                                  .k_strides = call->new_k.stated, .v_strides = call->new_v.stated};
}

void draw_shapes(const trial *one, drawn_call *drawn) {
    const attention_problem *given = one->details;
    const attention_problem problem = given->spec.head_dim ? *given : draw_problem(one);
    attention_call *call = &drawn->call;
    rope_attention_args *args = &call->args;
    const rope_attention_spec *spec = &call->spec;
    *call = (attention_call){.spec = problem.spec};
    draw_counts(one, &problem, call);
    draw_scalars(one, drawn);
    args->order = draw_option(one, 3) ? ROPE_BHSD : ROPE_BSHD;
    args->rotation = problem.unrotated ? &drawn->rotation_plan : NULL;
    call->q = draw_by_token(one, call, "Q", spec->q_heads, spec->head_dim);
    call->out = draw_by_token(one, call, "the output", spec->q_heads, spec->value_dim);
    args->q = call->q.data, args->q_strides = call->q.stated;
    args->out = call->out.data, args->out_strides = call->out.stated;
    draw_caches(one, call, problem.v_is_k);
    if (args->keys >= args->tokens && draw_option(one, 3))
        draw_step(one, call);
}
