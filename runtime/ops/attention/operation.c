/* Attention's descriptor: its problems, and what it says of them. */
#include "ops/operation.h"

#include "base/names.h"
#include "base/text.h"
#include "front/spec.h"
#include "ops/attention/workload.h"

#include <math.h>
#include <stdio.h>

/* Further words for --ops: all three kinds of call, with rotated or with unrotated keys. */
enum { WORD_ATTENTION = ROPE_ATTENTION_KINDS, WORD_UNROTATED };

#define MOST_MULTIPLY_ADDS 6e8 /* in a call of the default length, to keep the search short */
enum { LEAST_DEFAULT_KEYS = 256 };

static bool applies(const model *loaded) { return loaded->attention_count > 0; }

/* The tokens of a timed call, or 0 if --tokens has none of that kind. A batch keeps to few rows if
 * it can. A prefill fills a panel of rows, since more tokens only add panels. */
static int timed_tokens(const problem_request *request, int kind, int group) {
    const int panel = rope_min(128, 256 / group);
    const int usual[] = {[ROPE_DECODE] = 1,
                         [ROPE_BATCH] = 4 * group <= ROPE_FEW_ROWS ? 4 : 2,
                         [ROPE_PREFILL] =
                             panel > ROPE_BATCH_TOKENS ? panel : ROPE_BATCH_TOKENS + 1};
    for (int i = 0; i < request->tokens.count; i++) {
        const int given = request->tokens.each[i];
        if (attention_kind_of(given) == kind)
            return kind == ROPE_PREFILL ? rope_min(given, usual[kind]) : given;
    }
    return request->tokens.count ? 0 : usual[kind];
}

static size_list key_counts(const problem_request *request, const attention_problem *details) {
    static const int longest[] = {[ROPE_DECODE] = 8192, [ROPE_BATCH] = 2048, [ROPE_PREFILL] = 1024};
    if (request->keys.count)
        return request->keys;
    scenario what = {&attention_workload_type, details,
                     .size = longest[attention_kind_of(details->tokens)]};
    while (what.size > LEAST_DEFAULT_KEYS &&
           scenario_footprint(&what).elements > MOST_MULTIPLY_ADDS)
        what.size /= 2;
    if (request->brief)
        return (size_list){{what.size / 4}, 1};
    return details->tokens == 1 ? (size_list){{what.size / 8, what.size}, 2}
                                : (size_list){{what.size}, 1};
}

/* Layers that differ only in their window, softcap or number of KV heads have the same key. */
static void add_problem(problem_list *list, const problem_request *request, int rope,
                        const attention_problem *details) {
    const rope_attention_spec *spec = &details->spec;
    json *key = json_new_map(), *shape = json_new_map();
    json_set(key, "op", json_new_text(request->op->words[attention_kind_of(details->tokens)]));
    json_set(key, "k_dtype", json_new_text(dtype_names[spec->k_dtype]));
    json_set(key, "v_dtype", json_new_text(dtype_names[spec->v_dtype]));
    json_set(key, "head_dim", json_new_int(spec->head_dim));
    json_set(key, "value_dim", json_new_int(spec->value_dim));
    json_set(key, "group", json_new_int(spec->q_heads / spec->kv_heads));
    json_set(key, "tokens", json_new_int(details->tokens));
    json_set(key, "unrotated", json_new_bool(details->unrotated));
    if (request->threads > 1)
        json_set(key, "threads", json_new_int(request->threads));
    json_set(shape, "q_heads", json_new_int(spec->q_heads));
    json_set(shape, "kv_heads", json_new_int(spec->kv_heads));
    json_set(shape, "v_is_k", json_new_bool(details->v_is_k));
    const problem_draft draft = {key, shape, rope < 0 ? 0 : rope, details, sizeof *details, "keys"};
    problem_add(list, request, draft, key_counts(request, details));
}

static void add_cache_types(problem_list *list, const problem_request *request, int rope,
                            attention_problem details) {
    rope_attention_spec *spec = &details.spec;
    for (rope_dtype dtype = ROPE_F32; dtype <= ROPE_Q4_0; dtype++) {
        if (!has_bit(request->cache_dtypes, dtype))
            continue;
        spec->k_dtype = spec->v_dtype = dtype;
        if (rope_attention_spec_fault(spec))
            fail(request->refusal, FAILED_INPUT,
                 "--cache-dtype %s: %s has heads of %d and %d, but %s; choose f16",
                 dtype_names[dtype], request->model->name, spec->head_dim, spec->value_dim,
                 rope_attention_spec_fault(spec));
        else
            add_problem(list, request, rope, &details);
    }
}

/* The rotation of the first layer that has this attention and rotates, or -1. */
static int rope_of(const model *loaded, int attention) {
    for (int layer = 0; layer < loaded->layer_count; layer++) {
        const int rope = loaded->layer_ropes[layer];
        if (loaded->layer_attentions[layer] == attention && rope >= 0 &&
            rope_is_rotation(&loaded->ropes[rope].spec))
            return rope;
    }
    return -1;
}

/* One form of a layer's attention. MLA's absorbed form has one head, of which V is the start. */
static attention_problem form_of(const model *loaded, int attention, bool absorbed) {
    const model_attention *own = &loaded->attentions[attention];
    const int rope = rope_of(loaded, attention);
    attention_problem made = {.spec = {own->spec.head_dim, own->spec.value_dim, own->spec.q_heads,
                                       own->spec.kv_heads, .dtype = ROPE_F32},
                              .v_is_k = absorbed};
    if (rope >= 0)
        made.rotation = loaded->ropes[rope].spec;
    if (absorbed) {
        made.spec.head_dim = made.rotation.head_dim = own->latent_dim + own->shared_dim;
        made.spec.value_dim = made.rotation.rotary_offset = own->latent_dim;
        made.spec.kv_heads = 1;
    }
    made.spec.scale = 1 / sqrt(made.spec.head_dim);
    return made;
}

/* Engines decode MLA in its absorbed form, and prefill it in either. */
static void add_forms(problem_list *list, const problem_request *request, int attention, int kind,
                      bool unrotated) {
    const bool is_latent = request->model->attentions[attention].latent_dim > 0;
    const int rope = rope_of(request->model, attention);
    for (int form = 0; form < 1 + (is_latent && kind == ROPE_PREFILL); form++) {
        attention_problem details = form_of(request->model, attention, is_latent && form == 0);
        details.tokens = timed_tokens(request, kind, details.spec.q_heads / details.spec.kv_heads);
        details.unrotated = unrotated;
        const bool can_rotate = rope >= 0 && details.rotation.head_dim == details.spec.head_dim;
        if (details.tokens && details.spec.head_dim <= ROPE_MAX_ATTENTION_DIM &&
            (can_rotate || !unrotated))
            add_cache_types(list, request, rope, details);
    }
}

static void list_problems(problem_list *list, const problem_request *request) {
    const unsigned words = request->words ? request->words : 1U << WORD_ATTENTION;
    for (int attention = 0; attention < request->model->attention_count; attention++) {
        for (int kind = 0; kind < ROPE_ATTENTION_KINDS; kind++)
            if (has_bit(words, WORD_ATTENTION) || has_bit(words, kind))
                add_forms(list, request, attention, kind, false);
        for (int kind = 0; kind < ROPE_ATTENTION_KINDS && has_bit(words, WORD_UNROTATED); kind++)
            add_forms(list, request, attention, kind, true);
    }
}

static char *describe_shape(const json *record, const json *spec) {
    (void)spec;
    const json *key = json_get(record, "key"), *shape = json_get(record, "shape");
    const int width = json_int_at(key, "head_dim"), value_width = json_int_at(key, "value_dim");
    char *text = text_format("%d+%d heads of %d", json_int_at(shape, "q_heads"),
                             json_int_at(shape, "kv_heads"), width);
    if (value_width != width)
        text_append(&text, ", V %d", value_width);
    if (json_true(json_get(shape, "v_is_k")))
        text_append(&text, " within K");
    if (json_int_at(key, "tokens") > 1)
        text_append(&text, ", %d tokens", json_int_at(key, "tokens"));
    if (json_true(json_get(key, "unrotated")))
        text_append(&text, ", unrotated keys");
    return text;
}

static void print_advice(const model *loaded, const json *result) {
    (void)result;
    bool bidirectional = false, sinks = false, slopes = false, is_latent = false;
    for (int i = 0; i < loaded->attention_count; i++) {
        bidirectional |= loaded->attentions[i].bidirectional;
        sinks |= loaded->attentions[i].sinks;
        slopes |= loaded->attentions[i].alibi;
        is_latent |= loaded->attentions[i].latent_dim > 0;
    }
    puts(
        "  - for rope_attend, take rope_model_attention(layer) and set its k_dtype to the cache's");
    if (bidirectional || sinks || slopes)
        printf("  - rope_attend needs these in its args for this model:%s%s%s\n",
               bidirectional ? " bidirectional" : "", sinks ? " sinks" : "",
               slopes ? " slopes" : "");
    if (is_latent)
        puts("  - MLA's decoding is tuned in its absorbed form: one KV head, with args.v = args.k");
}

extern const bench_plan attention_bench;

const operation attention_operation = {
    .name = "attention",
    .words = {[ROPE_DECODE] = "decode",
              [ROPE_BATCH] = "batch",
              [ROPE_PREFILL] = "prefill",
              [WORD_ATTENTION] = "attention",
              [WORD_UNROTATED] = "unrotated"},
    .seconds = 35,
    .skips_lesser_fallbacks = true,
    .applies = applies,
    .list_problems = list_problems,
    .describe_shape = describe_shape,
    .print_advice = print_advice,
    .checks = &attention_checks,
    .workload = &attention_workload_type,
    .bench = &attention_bench,
};
