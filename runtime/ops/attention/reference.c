#include "ops/attention/reference.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define ROUNDING 0x1p-24
#define LOST_WEIGHT 0x1p-90

/* A head of Q or K as it enters the dot product. */
typedef struct {
    real value[ROPE_MAX_ATTENTION_DIM];
    double size[ROPE_MAX_ATTENTION_DIM], error[ROPE_MAX_ATTENTION_DIM];
} operand;

/* Of one cell, or of the sink, which counts as a last cell with values of 0. */
typedef struct {
    real value; /* -infinity if it is hidden */
    double error;
} score;

/* The logarithms of a row's sum of weights: as it is, at least and at most. */
typedef struct {
    real exact;
    double least, most;
    int64_t top, seen; /* the cell with the largest score, and how many are not hidden */
} denominator;

/* -infinity if the mask hides the cell. */
static double mask_value(const attention_call *call, query row, int64_t cell) {
    const rope_mask *mask = &call->args.mask;
    if (!mask->data)
        return 0;
    const char *values =
        (const char *)mask->data +
        rope_row_offset(&call->mask, (int)(row.sequence % call->mask.batch.count),
                        mask->shared_tokens ? 0 : row.token, row.head % call->mask.head.count);
    if (mask->type == ROPE_MASK_BOOL)
        return values[cell] ? 0 : -INFINITY;
    const double value =
        element_at(values, cell, mask->type == ROPE_MASK_F32 ? ROPE_F32 : ROPE_F16);
    return value <= -1e38F ? -INFINITY : value;
}

bool attention_sees(const attention_call *call, query row, int64_t cell) {
    const int64_t ahead = cell - own_cell_of(call, row.token);
    return (ahead <= 0 || call->args.bidirectional) &&
           (!call->spec.window || llabs(ahead) < call->spec.window) &&
           cache_row_of(call, row.sequence, cell) >= 0 && mask_value(call, row, cell) > -INFINITY;
}

typedef struct {
    const int32_t *listed; /* the first axis's, or NULL */
    ptrdiff_t axis_stride;
    int64_t cell;
} position;

static position token_position(const attention_call *call, int sequence, int token) {
    const rope_attention_args *args = &call->args;
    return (position){args->positions ? args->positions + sequence * args->tokens + token : NULL,
                      args->axis_stride, own_cell_of(call, token)};
}

static position key_position(const attention_call *call, int sequence, int64_t cell) {
    const rope_attention_args *args = &call->args;
    return (position){args->key_positions ? args->key_positions + sequence * args->keys + cell
                                          : NULL,
                      args->key_axis_stride, cell};
}

/* Normalises a head if there is a weight, and rotates it if there is a rotation. */
static expected_row *read_head(const attention_call *call, const char *head, rope_dtype dtype,
                               const float *weight, const reference *rotation, position at) {
    static token_angles angles;
    static rope_spec spec;
    angles.pairs = 0;
    spec = rotation ? *rotation->spec : (rope_spec){.head_dim = call->spec.head_dim};
    spec.dtype = dtype;
    if (rotation) {
        int64_t positions[ROPE_MAX_AXES] = {0};
        for (int pair = 0; pair < spec.rotary_dim / 2; pair++) {
            const int axis = rotation->axis[pair];
            positions[axis] = at.listed ? at.listed[axis * at.axis_stride] : at.cell;
        }
        reference_token(&angles, rotation, &(rope_args){0}, positions, 0);
    }
    angles.spec = &spec;
    const rope_tensor how = {.norm_weight = weight, .norm_eps = call->args.step.norm_eps};
    return reference_row(&angles, &how, head);
}

expected_row *attention_new_key(const attention_call *call, int sequence, int token, int head) {
    const rope_step *step = &call->args.step;
    return read_head(call, tensor_row(&call->new_k, sequence, token, head), call->spec.dtype,
                     step->k_norm_weight, step->rotation ? call->rotation : NULL,
                     token_position(call, sequence, token));
}

static void set_operand(operand *to, const expected_row *head) {
    for (int i = 0; i < head->width; i++) {
        to->value[i] = head->value[i];
        to->size[i] = fabs((double)head->value[i]);
        to->error[i] = head->size[i] * head->bound[i];
    }
}

static score score_of(const attention_call *call, query row, int64_t cell, const operand *q,
                      const operand *k) {
    const rope_attention_args *args = &call->args;
    const int width = call->spec.head_dim;
    const double share = (rope_min(width, 64) + width / 64.0 + 8) * ROUNDING;
    real value = 0;
    double error = 0;
    for (int i = 0; i < width; i++) {
        value += q->value[i] * k->value[i];
        error += q->size[i] * (share * k->size[i] + k->error[i]) + q->error[i] * k->size[i];
    }
    const real scale = call->spec.scale > 0 ? call->spec.scale : 1 / sqrtl(width);
    value *= scale, error *= (double)scale;
    if (call->spec.softcap > 0)
        value = call->spec.softcap * tanhl(value / call->spec.softcap);

    const real slope = args->slopes ? args->slopes[row.head] : 0;
    const bool scales_mask = args->slopes && args->slopes_scale_mask;
    const real added = mask_value(call, row, cell) * (scales_mask ? slope : 1);
    const real lost = scales_mask ? 0 : slope * (real)llabs(cell - own_cell_of(call, row.token));
    const double terms = (double)(1 + fabsl(value) + fabsl(added) + fabsl(lost));
    return (score){value + added - lost, error + 8 * ROUNDING * terms};
}

/* As [row, cell], with the sink after each row's cells. */
static score *new_scores(const attention_call *call, const query *rows, int count) {
    const rope_attention_args *args = &call->args;
    const int64_t pitch = args->keys + 1;
    const int sequence = rows->sequence;
    score *scores = memory_zeroed(count * pitch, sizeof *scores);
    operand *q = memory_zeroed(count + 1, sizeof *q), *k = q + count;
    for (int i = 0; i < count; i++) {
        set_operand(&q[i],
                    read_head(call, tensor_row(&call->q, sequence, rows[i].token, rows[i].head),
                              call->q.dtype, args->step.q_norm_weight, call->rotation,
                              token_position(call, sequence, rows[i].token)));
        const double sink = args->sinks ? args->sinks[rows[i].head] : -INFINITY;
        scores[i * pitch + args->keys] = (score){sink, 8 * ROUNDING * (1 + fabs(sink))};
    }
    for (int64_t cell = 0; cell < args->keys; cell++)
        for (int i = 0, seen = 0; i < count; i++) {
            scores[i * pitch + cell].value = -INFINITY;
            if (!attention_sees(call, rows[i], cell))
                continue;
            const char *key = tensor_row(&call->k, sequence, cache_row_of(call, sequence, cell),
                                         kv_head_of(call, *rows));
            if (!seen++)
                set_operand(k, read_head(call, key, call->k.dtype, NULL,
                                         args->rotation ? call->rotation : NULL,
                                         key_position(call, sequence, cell)));
            scores[i * pitch + cell] = score_of(call, rows[i], cell, &q[i], k);
        }
    free(q);
    return scores;
}

static bool is_hidden(score one) { return one.value == -INFINITY; }

/* log(exp(a) + exp(b)) */
static double add_logarithms(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }

/* Also makes the scores relative to the largest. */
static denominator denominator_of(score *scores, int64_t count) {
    denominator sum = {.least = -INFINITY, .most = -INFINITY, .top = count - 1};
    for (int64_t cell = 0; cell < count; cell++)
        if (scores[cell].value > scores[sum.top].value)
            sum.top = cell;
    const real largest = scores[sum.top].value;
    for (score *each = scores; each < scores + count; each++) {
        if (is_hidden(*each))
            continue;
        each->value -= largest;
        each->error -= 8 * ROUNDING * (double)each->value;
        sum.exact += expl(each->value);
        sum.least = add_logarithms(sum.least, (double)each->value - each->error);
        sum.most = add_logarithms(sum.most, (double)each->value + each->error);
        sum.seen++;
    }
    sum.exact = logl(sum.exact);
    return sum;
}

static void read_values(const attention_call *call, query row, int64_t cell, double *values) {
    const char *stored =
        cell == call->args.keys
            ? NULL
            : tensor_row(&call->v, row.sequence, cache_row_of(call, row.sequence, cell),
                         kv_head_of(call, row));
    for (int i = 0; i < call->spec.value_dim; i++)
        values[i] = stored ? element_at(stored, i, call->v.dtype) : 0;
}

static double summing_error(denominator sum) {
    return (fmin((double)sum.seen, 512) + 32) * ROUNDING;
}

/* Until finish_row, `bound` is absolute. Weights add up to 1 whatever their errors, so an error
 * only moves weight between a cell's values and `top`, those of the cell with the largest score. */
static void add_cell(expected_row *out, score one, denominator sum, const double *values,
                     const double *top) {
    const real weight = expl(one.value - sum.exact);
    const double most = exp(fmin(0, (double)one.value + one.error - sum.least));
    const double least = exp((double)one.value - one.error - sum.most);
    const double moved = fmax(most - (double)weight, (double)weight - least) + LOST_WEIGHT;
    const double summed = most * summing_error(sum);
    for (int i = 0; i < out->width; i++) {
        out->value[i] += weight * values[i];
        out->bound[i] += moved * fabs(values[i] - top[i]) + summed * fabs(values[i]);
    }
}

static void finish_row(expected_row *out, denominator sum) {
    double largest = FLT_MIN;
    for (int i = 0; i < out->width; i++)
        largest = fmax(largest, fabs((double)out->value[i]));
    for (int i = 0; i < out->width; i++) {
        out->size[i] = largest;
        out->bound[i] += summing_error(sum) * fabs((double)out->value[i]);
        out->bound[i] /= largest;
    }
}

expected_row *attention_reference(const attention_call *call, const query *rows, int count) {
    const int64_t pitch = call->args.keys + 1;
    score *scores = new_scores(call, rows, count);
    expected_row *out = memory_zeroed(count, sizeof *out);
    denominator *sums = memory_zeroed(count, sizeof *sums);
    double (*tops)[ROPE_MAX_ATTENTION_DIM] = memory_zeroed(count + 1, sizeof *tops);
    double *values = tops[count];
    for (int i = 0; i < count; i++) {
        out[i].width = call->spec.value_dim;
        sums[i] = denominator_of(scores + i * pitch, pitch);
        read_values(call, rows[i], sums[i].top, tops[i]);
    }
    for (int64_t cell = 0; cell < pitch; cell++)
        for (int i = 0, seen = 0; i < count; i++) {
            if (is_hidden(scores[i * pitch + cell]))
                continue;
            if (!seen++)
                read_values(call, rows[i], cell, values);
            add_cell(&out[i], scores[i * pitch + cell], sums[i], values, tops[i]);
        }
    for (int i = 0; i < count; i++)
        finish_row(&out[i], sums[i]);
    free(scores), free(sums), free(tops);
    return out;
}
