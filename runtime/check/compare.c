#include "check/compare.h"

#include "base/memory.h"
#include "check/element.h"
#include "lib/hash.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What one token's rows are turned by. */
typedef struct {
    real cosine[ROPE_MAX_PAIRS], sine[ROPE_MAX_PAIRS];
    double gain, bound;
    int pairs; /* that turn */
    int64_t position;
} token_truth;

/* What one row should become. */
typedef struct {
    real value[ROPE_MAX_HEAD_DIM];
    double size[ROPE_MAX_HEAD_DIM];  /* what errors are measured against */
    double bound[ROPE_MAX_HEAD_DIM]; /* negative: a copy, bit for bit */
} row_truth;

static view copy_view(const view *of) {
    view copy = *of;
    if (of->memory) {
        copy.memory = memcpy(memory_checked(malloc(of->bytes)), of->memory, of->bytes);
        copy.data = copy.memory + (of->data - of->memory);
    }
    return copy;
}

snapshot snapshot_take(const trial_tensor *tensor) {
    return (snapshot){copy_view(&tensor->src), copy_view(&tensor->dst)};
}

void snapshot_free(snapshot *taken) {
    free(taken->src.memory);
    free(taken->dst.memory);
}

bool compare_element(uint32_t bits, rope_dtype dtype, real expected, double tolerance) {
    const double got = element_value(bits, dtype);
    if (isnan(expected) || isnan(got))
        return isnan(expected) && isnan(got);
    if (isinf(got)) /* right if the value may round past the largest number */
        return expected * copysign(1, got) + tolerance >=
               fabs(element_value(bits - 1, dtype)) + element_half_ulp(bits - 1, dtype);
    return fabsl(got - expected) <= element_half_ulp(bits, dtype) + tolerance + FLT_MIN;
}

static real table_entry(const rope_table *table, const void *entries, int pairs, int64_t row,
                        int pair) {
    const ptrdiff_t stride = table->row_stride ? table->row_stride : (ptrdiff_t)pairs * table->step;
    const ptrdiff_t index = row * stride + (ptrdiff_t)pair * table->step;
    return element_value(element_bits(entries, index, table->dtype), table->dtype);
}

static void find_token_truth(token_truth *token, const comparison *judge, const trial *drawn,
                             int listed) {
    const rope_args *args = &drawn->args;
    const rope_table *table = args->table;
    const int pairs = judge->spec->rotary_dim / 2;
    const real gain = args->shift || table ? 1 : judge->truth->gain;
    bool moves = !args->shift;
    token->position = drawn->positions[listed];
    token->gain = (double)gain;
    token->bound = GATE_NEAR_BOUND;
    for (int pair = 0; pair < pairs; pair++) {
        const int64_t position =
            drawn->positions[judge->truth->axis[pair] * args->tokens * drawn->batch + listed];
        real cosine, sine;
        if (table) {
            const int64_t own = args->shared_positions ? listed % args->tokens : listed;
            cosine = table_entry(table, table->cos, pairs, table->by_token ? own : position, pair);
            sine = table_entry(table, table->sin, pairs, table->by_token ? own : position, pair);
        } else {
            reference_angle(judge->truth->turns[pair], position, &cosine, &sine);
        }
        token->cosine[pair] = gain * cosine;
        token->sine[pair] = args->inverse ? -gain * sine : gain * sine;
        moves |= position != 0;
        if (llabs(position) > GATE_NEAR_POSITION)
            token->bound = GATE_FAR_BOUND;
    }
    token->pairs = !moves                    ? 0
                   : judge->truth->gain == 1 ? judge->spec->scaling.turning_pairs
                                             : pairs;
}

static void add_alibi(row_truth *row, const comparison *judge, int width, int head,
                      int64_t position) {
    const real slope = reference_alibi_slope(judge->spec, head);
    for (int key = 0; key < width; key++) {
        const real bias = slope * (real)llabs(key - position);
        row->size[key] = (double)(fabsl(row->value[key]) + bias);
        row->value[key] -= bias;
        row->bound[key] = GATE_NEAR_BOUND;
    }
}

static void normalise(row_truth *row, const rope_tensor *tensor, int width) {
    real squares = 0;
    for (int i = 0; i < width; i++)
        squares += row->value[i] * row->value[i];
    const real root = sqrtl(squares / width + (tensor->norm_eps > 0 ? tensor->norm_eps : 1e-6F));
    for (int i = 0; i < width; i++) {
        if (tensor->norm_weight)
            row->value[i] *= tensor->norm_weight[i] / root;
        row->value[i] *= tensor->scale != 0 ? tensor->scale : 1;
        row->size[i] = fabs((double)row->value[i]);
        row->bound[i] = 0x1p-24 * (tensor->norm_weight ? width / 32.0 + 8 : 1);
    }
}

static void rotate(row_truth *row, const rope_spec *spec, int offset, const token_truth *token) {
    for (int pair = 0; pair < token->pairs; pair++) {
        const int a = offset + (spec->layout == ROPE_HALF ? pair : 2 * pair);
        const int b = a + (spec->layout == ROPE_HALF ? spec->rotary_dim / 2 : 1);
        const real x = row->value[a], y = row->value[b];
        row->value[a] = x * token->cosine[pair] - y * token->sine[pair];
        row->value[b] = y * token->cosine[pair] + x * token->sine[pair];
        row->size[a] = row->size[b] = token->gain * sqrt((double)(x * x + y * y));
        row->bound[a] = row->bound[b] = token->bound + fmax(row->bound[a], 0);
    }
}

typedef struct {
    const rope_tensor *given;
    const trial_tensor *laid;
    snapshot *before;
    char letter;
} operand;

static bool compare_row(const comparison *judge, const operand *of, const token_truth *token,
                        const char *input, const char *output, int head) {
    static row_truth row;
    const int width = of->laid->width;
    const rope_dtype from = of->laid->src.dtype, to = of->laid->dst.dtype;
    for (int i = 0; i < width; i++) {
        row.value[i] = element_value(element_bits(input, i, from), from);
        row.size[i] = 0;
        row.bound[i] = -1;
    }
    if (of->given->norm_weight || of->given->scale != 0 || from != to)
        normalise(&row, of->given, width);
    if (judge->spec->alibi_max_bias > 0)
        add_alibi(&row, judge, width, head, token->position);
    else
        rotate(&row, judge->spec, of->laid->offset, token);

    gate_report *report = judge->report;
    for (int i = 0; i < width; i++) {
        const uint32_t bits = element_bits(output, i, to);
        const double got = element_value(bits, to);
        if (row.bound[i] < 0 ? bits != element_bits(input, i, from)
                             : !compare_element(bits, to, row.value[i], row.bound[i] * row.size[i]))
            return gate_reject(report, GATE_WRONG,
                               "%c head %d element %d at position %" PRId64 " is %.9g, not %.9Lg",
                               of->letter, head, i, token->position, got, row.value[i]);
        if (row.size[i] > 0.01 && token->bound == GATE_NEAR_BOUND && to == from && isfinite(got))
            report->error = fmax(report->error, (double)fabsl(got - row.value[i]) / row.size[i]);
    }
    return true;
}

/* Adds a row to the digest, and to the snapshot of what may be in memory. */
static void accept_row(gate_report *report, const operand *of, const char *output) {
    const view *dst = &of->laid->dst;
    for (int i = 0; i < of->laid->width; i++) {
        const uint32_t bits = element_canonical(element_bits(output, i, dst->dtype), dst->dtype);
        report->digest = rope_hash(report->digest, &bits, sizeof bits);
    }
    report->compared += of->laid->width;
    memcpy(of->before->dst.memory + (output - dst->memory), output,
           of->laid->width * rope_dtype_bytes(dst->dtype));
}

bool compare_trial(const comparison *judge, const trial *drawn, snapshot before[2]) {
    static token_truth token;
    const operand operands[] = {{&drawn->args.q, &drawn->tensors[0], &before[0], 'Q'},
                                {&drawn->args.k, &drawn->tensors[1], &before[1], 'K'}};
    const int tokens = (int)drawn->args.tokens;
    for (int listed = 0; listed < drawn->batch * tokens; listed++) {
        if (judge->truth)
            find_token_truth(&token, judge, drawn, listed);
        for (const operand *of = operands; of < operands + 2; of++) {
            const int64_t slot = of->laid->slots ? of->laid->slots[listed] : listed % tokens;
            for (int head = 0; slot >= 0 && head < of->given->heads; head++) {
                const char *input =
                    view_row(&of->before->src, listed / tokens, listed % tokens, head);
                const char *output = view_row(&of->laid->dst, listed / tokens, slot, head);
                if (judge->truth && !compare_row(judge, of, &token, input, output, head))
                    return false;
                accept_row(judge->report, of, output);
            }
        }
    }
    /* The snapshots now hold the checked rows too, so nothing at all may differ. */
    for (const operand *of = operands; of < operands + 2; of++) {
        const view *src = &of->laid->src, *dst = &of->laid->dst;
        if (dst->memory && memcmp(dst->memory, of->before->dst.memory, dst->bytes) != 0)
            return gate_reject(judge->report, GATE_OVERRUN, "wrote outside %c's rows", of->letter);
        if (src->memory != dst->memory &&
            memcmp(src->memory, of->before->src.memory, src->bytes) != 0)
            return gate_reject(judge->report, GATE_OVERRUN, "wrote to %c's source", of->letter);
    }
    return true;
}
