#include "ops/rotation/reference.h"

#include <math.h>
#include <stdlib.h>

#ifdef __FAST_MATH__
#error "the reference must be built without fast-math"
#endif

static const real turn = 6.283185307179586476925286766559005768L;

static real unit_clamp(real x) { return fminl(fmaxl(x, 0), 1); }

real reference_turns(real base, int pair, int pairs) {
    return powl(base, -(real)pair / pairs) / turn;
}

static real scaled_base(const rope_spec *spec) {
    const rope_scaling *s = &spec->scaling;
    const real lengths =
        s->original_max_position ? (real)spec->seq_len / s->original_max_position : 1;
    real alpha = 1;
    if (s->type == ROPE_SCALING_NTK)
        alpha = s->factor;
    if (s->type == ROPE_SCALING_DYNAMIC && lengths > 1)
        alpha = s->factor * lengths - ((real)s->factor - 1);
    if (s->type == ROPE_SCALING_QWEN_DYNAMIC)
        alpha = fmaxl(1, exp2l(ceill(log2l(lengths)) + 1) - 1);
    const int width = spec->rotary_dim;
    return width > 2 ? spec->base * powl(alpha, (real)width / (width - 2)) : spec->base;
}

static real yarn_ramp(const rope_spec *spec, int pair) {
    const rope_scaling *s = &spec->scaling;
    const real scale = spec->rotary_dim / (2 * logl(spec->base));
    real low = scale * logl(s->original_max_position / (turn * s->beta_fast));
    real high = scale * logl(s->original_max_position / (turn * s->beta_slow));
    low = fmaxl(s->no_truncate ? low : floorl(low), 0);
    high = fminl(s->no_truncate ? high : ceill(high), spec->rotary_dim - 1);
    return unit_clamp((pair - low) / (high == low ? 0.001L : high - low));
}

static real scaled_turns(const rope_spec *spec, int pair, real plain) {
    const rope_scaling *s = &spec->scaling;
    const real wraps = s->original_max_position * plain;
    const real band = (real)s->high_freq_factor - s->low_freq_factor;
    real kept = 0;
    switch (s->type) {
    case ROPE_SCALING_LINEAR:
        break;
    case ROPE_SCALING_PROPORTIONAL:
        plain *= pair < s->turning_pairs;
        break;
    case ROPE_SCALING_YARN:
        kept = 1 - yarn_ramp(spec, pair);
        break;
    case ROPE_SCALING_LLAMA3:
        kept = band > 0 ? unit_clamp((wraps - s->low_freq_factor) / band)
                        : wraps >= s->low_freq_factor;
        break;
    case ROPE_SCALING_LONGROPE:
        return plain /
               (spec->seq_len > s->original_max_position ? s->long_factor : s->short_factor)[pair];
    case ROPE_SCALING_CUSTOM:
        return s->frequencies[pair] / turn;
    default:
        return plain;
    }
    return plain * (kept + (1 - kept) / s->factor);
}

static real gain(const rope_spec *spec) {
    const rope_scaling *s = &spec->scaling;
    const real growth = s->factor > 1 ? logl(s->factor) : 0;
    if (spec->attention_factor > 0)
        return spec->attention_factor;
    if (s->type == ROPE_SCALING_YARN && s->mscale > 0 && s->mscale_all_dim > 0)
        return (1 + s->mscale * growth / 10) / (1 + s->mscale_all_dim * growth / 10);
    if (s->type == ROPE_SCALING_YARN)
        return 1 + growth / 10;
    return s->type == ROPE_SCALING_LONGROPE ? sqrtl(1 + growth / logl(s->original_max_position))
                                            : 1;
}

static void assign_axes(reference *truth, const rope_spec *spec) {
    const int pairs = spec->rotary_dim / 2;
    const int *section = spec->mrope_section;
    for (int axis = 1, first = section[0]; axis < 3; first += section[axis++])
        for (int i = 0; i < section[axis]; i++) {
            const int pair = spec->mrope_interleaved ? 3 * i + axis : first + i;
            if (pair < pairs)
                truth->axis[pair] = axis;
        }
    for (int pair = 0; spec->pair_axes && pair < pairs; pair++)
        truth->axis[pair] = spec->pair_axes[pair];
}

void reference_init(reference *truth, const rope_spec *spec) {
    *truth = (reference){.spec = spec, .gain = gain(spec)};
    const int pairs = spec->rotary_dim / 2;
    const real base = scaled_base(spec);
    for (int pair = 0; pair < pairs; pair++) {
        truth->turns[pair] = scaled_turns(spec, pair, reference_turns(base, pair, pairs));
        if (spec->scaling.divisors)
            truth->turns[pair] /= spec->scaling.divisors[pair];
    }
    assign_axes(truth, spec);
}

void reference_angle(real turns, int64_t position, real *cosine, real *sine) {
    const real whole = turns * (real)position;
    sincosl(turn * (whole - rintl(whole)), sine, cosine);
}

static real table_entry(const rope_table *table, const void *entries, int pairs, int64_t row,
                        int pair) {
    const ptrdiff_t stride = table->row_stride ? table->row_stride : (ptrdiff_t)pairs * table->step;
    return element_at(entries, row * stride + (ptrdiff_t)pair * table->step, table->dtype);
}

void reference_token(token_angles *token, const reference *truth, const rope_args *args,
                     const int64_t positions[ROPE_MAX_AXES], int64_t table_row) {
    const rope_table *table = args->table;
    const int pairs = truth->spec->rotary_dim / 2;
    const real applied_gain = args->shift || table ? 1 : truth->gain;
    bool moves = !args->shift;
    token->spec = truth->spec;
    token->gain = (double)applied_gain;
    token->bound = NEAR_BOUND;
    for (int pair = 0; pair < pairs; pair++) {
        const int64_t position = positions[truth->axis[pair]];
        real cosine, sine;
        if (table) {
            cosine = table_entry(table, table->cos, pairs, table_row, pair);
            sine = table_entry(table, table->sin, pairs, table_row, pair);
        } else {
            reference_angle(truth->turns[pair], position, &cosine, &sine);
        }
        token->cosine[pair] = applied_gain * cosine;
        token->sine[pair] = applied_gain * (args->inverse ? -sine : sine);
        moves |= position != 0;
        if (llabs(position) > NEAR_POSITION)
            token->bound = FAR_BOUND;
    }
    const int moving_pairs = truth->gain == 1 ? truth->spec->scaling.turning_pairs : pairs;
    token->pairs = moves ? moving_pairs : 0;
}

static void normalise_and_scale(expected_row *row, const rope_tensor *tensor) {
    real squares = 0;
    for (int i = 0; i < row->width; i++)
        squares += row->value[i] * row->value[i];
    const real root =
        sqrtl(squares / row->width + (tensor->norm_eps > 0 ? tensor->norm_eps : 1e-6F));
    for (int i = 0; i < row->width; i++) {
        if (tensor->norm_weight)
            row->value[i] *= tensor->norm_weight[i] / root;
        row->value[i] *= tensor->scale != 0 ? tensor->scale : 1;
        row->size[i] = fabs((double)row->value[i]);
        row->bound[i] = 0x1p-24 * (tensor->norm_weight ? row->width / 32.0 + 8 : 1);
    }
}

expected_row *reference_row(const token_angles *token, const rope_tensor *tensor,
                            const void *input) {
    const rope_spec *spec = token->spec;
    const int offset = tensor->slice_only ? 0 : spec->rotary_offset;
    const bool converts = tensor->dst_dtype && tensor->dst_dtype != spec->dtype;
    expected_row *row =
        expect_copy(input, spec->dtype, tensor->slice_only ? spec->rotary_dim : spec->head_dim);
    row->counts_as_error = token->bound == NEAR_BOUND && !converts;
    if (tensor->norm_weight || tensor->scale != 0 || converts)
        normalise_and_scale(row, tensor);
    for (int pair = 0; pair < token->pairs; pair++) {
        const int a = offset + (spec->layout == ROPE_HALF ? pair : 2 * pair);
        const int b = a + (spec->layout == ROPE_HALF ? spec->rotary_dim / 2 : 1);
        const real x = row->value[a], y = row->value[b];
        row->value[a] = x * token->cosine[pair] - y * token->sine[pair];
        row->value[b] = y * token->cosine[pair] + x * token->sine[pair];
        row->size[a] = row->size[b] = token->gain * sqrt((double)(x * x + y * y));
        row->bound[a] = row->bound[b] = token->bound + fmax(row->bound[a], 0);
    }
    return row;
}
