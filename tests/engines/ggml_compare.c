/* usage: ggml_compare random|declined|repeated COUNT, with the adapter preloaded or built in.
 *
 * Computes seeded rope nodes twice, once with ggml's reference code, and compares the whole of the
 * memory that each may write. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../integrations/ggml/ropetune_ggml.h"
#include "ggml-cpu.h"
#include "ggml.h"

#pragma weak ropetune_ggml_count

/* Newer than some of the versions that are tested. */
#pragma weak ggml_rope_set_offset
#pragma weak ggml_rope_set_truncate
struct ggml_tensor *ggml_rope_set_offset(struct ggml_tensor *, int);    // NOLINT
struct ggml_tensor *ggml_rope_set_truncate(struct ggml_tensor *, bool); // NOLINT

#define MAX_POSITION 512 /* as in ggml's own tests: further on, its angles drift */

typedef struct trial {
    enum ggml_type type;
    int mode, head_dim, n_dims, offset, heads, tokens, batch, threads, trained, sections[4];
    bool backward, in_place, padded, permuted, broadcast, shift, truncate;
    int factors;
    float base, freq_scale, ext_factor, attn_factor, beta_fast, beta_slow;
} trial;

static int between(int low, int high) { return low + (int)(drand48() * (high - low + 1)); }
static float uniform(double low, double high) { return (float)(low + drand48() * (high - low)); }
static bool one_in(int n) { return between(1, n) == 1; }

static trial draw(void) {
    static const int modes[] = {GGML_ROPE_TYPE_NORMAL, GGML_ROPE_TYPE_NEOX, GGML_ROPE_TYPE_MROPE,
                                GGML_ROPE_TYPE_IMROPE, GGML_ROPE_TYPE_VISION};
    static const enum ggml_type types[] = {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16};
    const bool recent = ggml_rope_set_truncate != NULL;
    trial t = {.type = types[between(0, recent ? 2 : 1)], .mode = modes[between(0, 4)]};
    const bool vision = t.mode == GGML_ROPE_TYPE_VISION;
    const int pairs = one_in(2) ? 32 << between(0, 1) : between(1, 70) * (vision ? 2 : 1);
    const int rest = vision || one_in(2) ? 0 : between(1, 20);
    t.head_dim = 2 * (pairs + rest), t.n_dims = vision ? pairs : 2 * pairs;
    t.offset = recent ? 2 * between(0, rest) : 0;
    t.heads = between(1, 9), t.tokens = one_in(3) ? 1 : between(2, 70), t.batch = between(1, 3);
    t.threads = between(1, 4);
    for (int axis = 0; axis < 4; axis++)
        t.sections[axis] = one_in(4) ? 0 : between(0, pairs / 2);
    if (!t.sections[0] && !t.sections[1] && !t.sections[2])
        t.sections[between(0, 2)] = 1;
    t.backward = one_in(3), t.in_place = one_in(2), t.padded = one_in(2), t.permuted = one_in(4);
    t.shift = one_in(4), t.truncate = one_in(2);
    t.factors = one_in(2) ? t.head_dim / 2 : 0;
    t.base = one_in(2) ? 10000 : powf(10, uniform(1, 7));
    t.freq_scale = one_in(2) ? 1 : uniform(0.01, 1.5);
    t.ext_factor = one_in(2) ? 0 : one_in(2) ? 1 : uniform(-0.5, 1.2);
    t.attn_factor = one_in(2) ? 1 : uniform(0.5, 1.5);
    t.trained = one_in(8) ? 0 : between(16, 32768);
    t.beta_fast = one_in(2) ? 32 : uniform(0.5, 64), t.beta_slow = one_in(2) ? 1 : uniform(0.1, 4);
    return t;
}

/* Nodes that ggml computes and the header cannot express. */
static trial draw_declined(void) {
    trial t = draw();
    t.mode = GGML_ROPE_TYPE_NEOX, t.n_dims = t.head_dim, t.offset = 0;
    switch (between(0, 3)) {
    case 0:
        t.attn_factor = (float)between(-1, 0);
        break;
    case 1:
        t.head_dim = t.n_dims = 1026, t.factors = 0;
        break;
    case 2:
        t.head_dim = 4098, t.factors = 0;
        break;
    default:
        t.broadcast = true, t.in_place = false, t.heads = 3;
    }
    return t;
}

/* The same rotation, as for the layers of a model and then the next token. */
static trial draw_repeated(void) {
    return (trial){.type = GGML_TYPE_F32,
                   .head_dim = 64,
                   .n_dims = 64,
                   .heads = between(1, 9),
                   .tokens = between(1, 9),
                   .batch = 1,
                   .threads = 1,
                   .freq_scale = 1,
                   .base = one_in(2) ? 1e4F : 1e6F,
                   .attn_factor = 1};
}

static struct ggml_tensor *make_input(struct ggml_context *context, const trial *t) {
    const int pad = t->padded, middle = t->permuted ? t->tokens : t->heads;
    const int outer = t->permuted ? t->heads : t->tokens;
    struct ggml_tensor *all = ggml_new_tensor_4d(context, t->type, t->head_dim + 3 * pad,
                                                 middle + pad, outer + 2 * pad, t->batch);
    for (int i = 0; i < ggml_nelements(all); i++)
        ggml_set_f32_1d(all, i, uniform(-1, 1));
    struct ggml_tensor *view =
        ggml_view_4d(context, all, t->head_dim, middle, outer, t->batch,
                     t->broadcast ? 0 : all->nb[1], all->nb[2], all->nb[3], pad * all->nb[0]);
    return t->permuted ? ggml_permute(context, view, 0, 2, 1, 3) : view;
}

/* Returns the tensor that owns the result's memory. */
static struct ggml_tensor *compute(struct ggml_context *context, trial t, long seed, bool stock) {
    srand48(seed);
    struct ggml_tensor *x = make_input(context, &t), *factors = NULL;
    const int count = t.tokens * (t.mode & GGML_ROPE_TYPE_MROPE ? 4 : 1);
    struct ggml_tensor *positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, count);
    for (int i = 0, position = 0; i < count; i++) {
        if (!t.shift || one_in(8))
            position = one_in(8) ? 0 : between(-MAX_POSITION, MAX_POSITION);
        ggml_set_i32_1d(positions, i, position);
    }
    if (t.factors)
        factors = ggml_new_tensor_1d(context, GGML_TYPE_F32, t.factors);
    for (int i = 0; i < t.factors; i++) /* Gemma 4 stops pairs with 1e30 */
        ggml_set_f32_1d(factors, i, one_in(8) ? 1e30F : uniform(0.9, 8));

    struct ggml_tensor *node = (t.in_place ? ggml_rope_multi_inplace : ggml_rope_multi)(
        context, x, positions, factors, t.n_dims, t.sections, t.mode, t.trained, t.base,
        t.freq_scale, t.ext_factor, t.attn_factor, t.beta_fast, t.beta_slow);
    node->op = t.backward ? GGML_OP_ROPE_BACK : GGML_OP_ROPE;
    if (t.offset)
        ggml_rope_set_offset(node, t.offset);
    if (ggml_rope_set_truncate)
        ggml_rope_set_truncate(node, t.truncate);

    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, node);
    struct ggml_cplan plan = ggml_graph_plan(graph, t.threads, NULL);
    plan.work_data = ggml_new_buffer(context, plan.work_size);
    plan.use_ref = stock;
    ggml_graph_compute(graph, &plan);
    return node->view_src ? node->view_src : node;
}

/* ggml's angle is a float with several roundings, and either result may round the other way. */
static bool agree(const trial *t, struct ggml_tensor *ours, struct ggml_tensor *stock) {
    const double unit = t->type == GGML_TYPE_F32 ? 0 : t->type == GGML_TYPE_F16 ? 0x1p-10 : 0x1p-7;
    for (int i = 0; i < ggml_nelements(ours); i++) {
        const double got = ggml_get_f32_1d(ours, i), expected = ggml_get_f32_1d(stock, i);
        if (!(fabs(got - expected) <= MAX_POSITION * 2e-6 + unit * fabs(expected))) {
            printf("element %d is %g, and %g in ggml\n", i, got, expected);
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    trial (*const next)(void) = strcmp(argv[1], "random") == 0     ? draw
                                : strcmp(argv[1], "declined") == 0 ? draw_declined
                                                                   : draw_repeated;
    struct ggml_context *context = ggml_init((struct ggml_init_params){.mem_size = 256 << 20});
    for (long seed = 0; seed < strtol(argv[2], NULL, 10); seed++) {
        srand48(seed * 2654435761);
        const trial t = next();
        ggml_reset(context);
        if (!agree(&t, compute(context, t, seed, false), compute(context, t, seed, true))) {
            printf("seed %ld: mode %d, %s, %d of %d\n", seed, t.mode, ggml_type_name(t.type),
                   t.n_dims, t.head_dim);
            return 1;
        }
    }
    ggml_free(context);
    printf("took %d\n", ropetune_ggml_count ? (int)ropetune_ggml_count().taken : 0);
    return 0;
}
