#include "ropetune_ggml.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "../plans.h"
#include "ggml.h"

/* As major * 10^6 + minor * 10^3 + patch. ggml has given new meanings to a node's parameters
 * without notice, so widen this range only after reading its rope code again. */
#define OLDEST_GGML 9008
#define NEWEST_GGML 1000999

/* A node's op_params. Versions without `no_truncate` or `offset` leave them 0. */
typedef struct node_params {
    int32_t unused, n_dims, mode, no_truncate, trained_length;
    float base, freq_scale, ext_factor, attn_factor, beta_fast, beta_slow;
    int32_t sections[4], offset;
} node_params;

/* All that a plan depends on. Factors count by value, since ggml reuses memory. */
typedef struct node_key {
    node_params params;
    int32_t dtype, head_dim, pairs, factor_count;
    float factors[ROPE_MAX_PAIRS];
} node_key;

_Static_assert(sizeof(node_params) == GGML_MAX_OP_PARAMS, "ggml's parameters have changed");
_Static_assert(sizeof(node_key) <= PLAN_KEY_BYTES, "a key must fit its slot");

/* On a cache line of their own, since one thread writes them for every node. */
static struct {
    _Alignas(64) _Atomic uint64_t nodes;
    _Atomic uint64_t declined, plans;
} counts;

static bool knows_version(const char *version) {
    static const char *_Atomic known;
    if (!version || version == atomic_load_explicit(&known, memory_order_relaxed))
        return version != NULL;
    long number = 0;
    const char *next = version;
    for (int part = 0; part < 3; part++) {
        char *end;
        const long value = strtol(next, &end, 10);
        if (end == next || value < 0 || value > 999 || (part < 2 && *end != '.'))
            return false;
        number = number * 1000 + value;
        next = end + 1;
    }
    if (number < OLDEST_GGML || number > NEWEST_GGML)
        return false;
    known = version;
    return true;
}

/* One end of YaRN's ramp. In floats, so that it rounds to the same pair as in ggml. */
static float ramp_end(const node_params *p, float turns) {
    const float period = (float)p->trained_length / (turns * 2 * 3.14159265F);
    return (float)p->n_dims * logf(period) / (2 * logf(p->base));
}

/* The factor that freq_scale and YaRN put on a pair's frequency. */
static double stretch(const node_params *p, int pair) {
    if (p->ext_factor == 0)
        return p->freq_scale;
    float low = ramp_end(p, p->beta_fast), high = ramp_end(p, p->beta_slow);
    if (!p->no_truncate)
        low = floorf(low), high = ceilf(high);
    if (isnan(low) || isnan(high))
        return NAN;
    low = fmaxf(low, 0), high = fminf(high, (float)(p->n_dims - 1));
    const double ramp = ((double)pair - low) / fmax(high - low, 0.001);
    const double kept = p->ext_factor * (1 - fmin(fmax(ramp, 0), 1));
    return kept + (1 - kept) * p->freq_scale;
}

static double gain(const node_params *p) {
    return p->attn_factor * (p->ext_factor == 0 ? 1 : 1 - 0.1 * log((double)p->freq_scale));
}

/* Gives each pair its axis, and the power of the base's step that is its frequency. */
static bool deal_pairs(const node_key *key, uint8_t *axes, int *powers) {
    const node_params *p = &key->params;
    int starts[5] = {0}, restarted[4] = {0};
    for (int axis = 0; axis < 4; axis++) {
        if (p->sections[axis] < 0 || p->sections[axis] > key->head_dim)
            return false;
        starts[axis + 1] = starts[axis] + p->sections[axis];
    }
    if (!starts[3] || starts[4] > key->head_dim)
        return false;
    for (int pair = 0; pair < key->pairs; pair++) {
        const int place = pair % starts[4];
        int axis = (place >= starts[1]) + (place >= starts[2]) + (place >= starts[3]);
        if (p->mode == GGML_ROPE_TYPE_IMROPE)
            axis = place < 3 * p->sections[place % 3] ? place % 3 : 3;
        /* Of sections that start at one place, ggml restarts only the first, though it is empty. */
        for (int first = 0; first < 4 && p->mode == GGML_ROPE_TYPE_VISION; first++)
            if (place == starts[first]) {
                restarted[first] = pair;
                break;
            }
        axes[pair] = (uint8_t)axis;
        powers[pair] = pair - restarted[axis];
    }
    return true;
}

/* A node that cannot be expressed leaves a plan that rope_apply refuses. */
static void make_plan(rope_plan *plan, const node_key *key) {
    const node_params *p = &key->params;
    const bool multi = p->mode & GGML_ROPE_TYPE_MROPE;
    double frequencies[ROPE_MAX_PAIRS];
    uint8_t axes[ROPE_MAX_PAIRS];
    int powers[ROPE_MAX_PAIRS];
    const rope_spec spec = {.dtype = (rope_dtype)key->dtype,
                            .layout =
                                p->mode == GGML_ROPE_TYPE_NORMAL ? ROPE_INTERLEAVED : ROPE_HALF,
                            .head_dim = key->head_dim,
                            .rotary_dim = 2 * key->pairs,
                            .rotary_offset = p->offset,
                            .scaling = {.type = ROPE_SCALING_CUSTOM, .frequencies = frequencies},
                            .attention_factor = gain(p),
                            .pair_axes = multi ? axes : NULL};
    const bool valid = spec.attention_factor > 0 && (!multi || deal_pairs(key, axes, powers));
    for (int i = 0; valid && i < key->pairs; i++)
        frequencies[i] = pow(p->base, -2.0 * (multi ? powers[i] : i) / p->n_dims) * stretch(p, i) /
                         (key->factor_count ? key->factors[i] : 1);
    rope_init(plan, valid ? &spec : NULL, NULL);
    counts.plans++;
}

/* How many pairs the node rotates, or 0 for a mode or a width that is not known. */
static int count_pairs(const node_params *p, int64_t head_dim) {
    switch (p->mode) {
    case GGML_ROPE_TYPE_NORMAL:
    case GGML_ROPE_TYPE_NEOX:
    case GGML_ROPE_TYPE_MROPE:
    case GGML_ROPE_TYPE_IMROPE:
        return p->n_dims % 2 ? 0 : p->n_dims / 2;
    case GGML_ROPE_TYPE_VISION:
        return 2 * (int64_t)p->n_dims == head_dim ? p->n_dims : 0;
    default:
        return 0;
    }
}

static bool read_key(const struct ggml_tensor *node, node_key *key) {
    const struct ggml_tensor *factors = node->src[2];
    memcpy(&key->params, node->op_params, sizeof key->params);
    key->dtype = node->type == GGML_TYPE_F32    ? ROPE_F32
                 : node->type == GGML_TYPE_F16  ? ROPE_F16
                 : node->type == GGML_TYPE_BF16 ? ROPE_BF16
                                                : 0;
    key->head_dim = (int32_t)node->ne[0];
    key->pairs = count_pairs(&key->params, node->ne[0]);
    key->factor_count = factors ? key->pairs : 0;
    if (!key->dtype || node->src[0]->type != node->type || node->src[1]->type != GGML_TYPE_I32 ||
        node->src[3] || key->params.unused || node->ne[0] > ROPE_MAX_HEAD_DIM || key->pairs < 1 ||
        key->pairs > ROPE_MAX_PAIRS)
        return false;
    if (!factors)
        return true;
    if (factors->type != GGML_TYPE_F32 || factors->ne[0] < key->pairs)
        return false;
    memcpy(key->factors, factors->data, (size_t)key->pairs * sizeof(float));
    return true;
}

/* Whether strides can be given in elements, of 1 << `log_size` bytes. To the header 0 means dense.
 */
static bool has_plain_strides(const struct ggml_tensor *tensor, int log_size) {
    const size_t size = (size_t)1 << log_size, *nb = tensor->nb;
    return nb[0] == size && nb[1] && nb[2] && nb[3] && (nb[1] | nb[2] | nb[3]) % size == 0 &&
           (tensor->ne[1] | tensor->ne[3]) <= INT32_MAX;
}

/* A context shift rotates a cache in place, by long runs of equal deltas. With a gain of 1 the
 * header's shift computes what its rotation does, so a wrong guess here costs only time. */
static bool is_shift(const struct ggml_tensor *node, const node_params *p) {
    const int32_t *deltas = node->src[1]->data;
    const int64_t last = node->ne[2] - 1;
    return node->view_src && last > 0 && !(p->mode & GGML_ROPE_TYPE_MROPE) &&
           (deltas[0] == deltas[1] || deltas[last - 1] == deltas[last]) && (float)gain(p) == 1;
}

static bool rotate(const struct ggml_tensor *node, bool backward, int ith, int nth) {
    const struct ggml_tensor *src = node->src[0];
    const int log_size = node->type == GGML_TYPE_F32 ? 2 : 1;
    node_key key;
    if (!read_key(node, &key) || !has_plain_strides(src, log_size) ||
        !has_plain_strides(node, log_size))
        return false;

    bool fresh;
    const size_t key_bytes = offsetof(node_key, factors) + (size_t)key.factor_count * sizeof(float);
    rope_plan *plan = recent_plan(&key, key_bytes, &fresh);
    if (fresh)
        make_plan(plan, &key);

    const rope_args args = {.tokens = node->ne[2],
                            .positions = node->src[1]->data,
                            .q = {.src = src->data,
                                  .dst = node->data,
                                  .heads = (int)node->ne[1],
                                  .src_head_stride = (ptrdiff_t)src->nb[1] >> log_size,
                                  .src_token_stride = (ptrdiff_t)src->nb[2] >> log_size,
                                  .src_batch_stride = (ptrdiff_t)src->nb[3] >> log_size,
                                  .dst_head_stride = (ptrdiff_t)node->nb[1] >> log_size,
                                  .dst_token_stride = (ptrdiff_t)node->nb[2] >> log_size,
                                  .dst_batch_stride = (ptrdiff_t)node->nb[3] >> log_size},
                            .axis_stride = key.params.mode & GGML_ROPE_TYPE_MROPE ? node->ne[2] : 0,
                            .batch = (int)node->ne[3],
                            .shared_positions = 1,
                            .inverse = backward,
                            .shift = is_shift(node, &key.params)};
    return !args.batch || rope_apply_part(plan, &args, ith, nth) == ROPE_OK;
}

bool ropetune_ggml_rope(const char *version, const struct ggml_tensor *node, bool backward, int ith,
                        int nth) {
    if (ith == 0)
        counts.nodes++; /* first, since it waits for all stores before it */
    const bool done = knows_version(version) && rotate(node, backward, ith, nth);
    if (ith == 0 && !done)
        counts.declined++;
    return done;
}

ropetune_ggml_counts ropetune_ggml_count(void) {
    const uint64_t declined = counts.declined;
    return (ropetune_ggml_counts){counts.nodes - declined, declined, counts.plans};
}
