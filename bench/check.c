#include "check.h"

#include "base/clock.h"
#include "base/memory.h"
#include "check/element.h"
#include "check/reference.h"
#include "lib/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED_TOKENS = 3 }; /* the first, the middle and the last, with all their heads */
#define ROUGH_LIMIT 1e-2
#define NORM_EPS 1e-6
#define LEAST_SIZE 0x1p-14 /* below it, f16 has fewer digits */

/* One token of Q or K: the right values, and the sizes that errors are a share of. */
typedef struct {
    bool is_key;
    int token;
    double *values, *sizes;
} expected;

static void normalise(double *row, int width, const float *weight) {
    double sum = 0;
    for (int i = 0; i < width; i++)
        sum += row[i] * row[i];
    const double scale = 1 / sqrt(sum / width + NORM_EPS);
    for (int i = 0; i < width; i++)
        row[i] *= scale * weight[i];
}

static void add_bias(const workload *load, expected *want) {
    const tensor_shape *tensor = &load->shapes[want->is_key];
    for (int head = 0, at = 0; head < tensor->heads; head++) {
        const double slope = (double)reference_alibi_slope(&load->what.spec, head);
        for (int key = 0; key < tensor->width; key++, at++) {
            const double bias = slope * abs(key - load->positions[want->token]);
            want->values[at] -= bias;
            want->sizes[at] += bias;
        }
    }
}

static void rotate(const stage *on, const reference *truth, expected *want) {
    const workload *load = &on->load;
    const rope_spec *spec = &load->what.spec;
    const int width = load->shapes[want->is_key].width, pairs = spec->rotary_dim / 2;
    const int offset = width == spec->head_dim ? spec->rotary_offset : 0;
    const bool half = spec->layout == ROPE_HALF, fills = on->of->kind == JOB_FILL;
    for (int pair = 0; pair < pairs; pair++) {
        const int32_t position =
            load->positions[truth->axis[pair] * load->args.axis_stride + want->token];
        real cosine, sine;
        reference_angle(truth->turns[pair], load->args.inverse ? -position : position, &cosine,
                        &sine);
        for (int head = 0; head < load->shapes[want->is_key].heads; head++) {
            const int first = head * width + offset + (half ? pair : 2 * pair);
            const int second = first + (half ? pairs : 1);
            const double x = fills ? 1 : want->values[first], y = fills ? 0 : want->values[second];
            want->values[first] = (double)(x * cosine - y * sine);
            want->values[second] = (double)(y * cosine + x * sine);
            want->sizes[first] = want->sizes[second] = hypot(x, y);
        }
    }
}

static const rope_tensor *tensor_of(const stage *on, bool is_key) {
    return is_key ? &on->load.args.k : &on->load.args.q;
}

static double element_at(const void *row, int index, rope_dtype dtype) {
    return element_value(element_bits(row, index, dtype), dtype);
}

/* Reads the input, and fills a separate output with NaNs. */
static void prepare(const contender *who, const reference *truth, expected *want) {
    const stage *on = who->on;
    const tensor_shape *layout = &on->load.shapes[want->is_key];
    const rope_tensor *tensor = tensor_of(on, want->is_key);
    const size_t count = (size_t)layout->heads * layout->width;
    want->values = memory_zeroed(2 * count + 1, sizeof *want->values);
    want->sizes = want->values + count;
    for (int head = 0; head < layout->heads; head++) {
        const char *src = (const char *)tensor->src +
                          stage_row(on, want->is_key, on->of->dtype, want->token, head);
        double *row = want->values + head * layout->width;
        for (int i = 0; i < layout->width; i++)
            row[i] = element_at(src, i, on->of->dtype);
        if (tensor->norm_weight)
            normalise(row, layout->width, tensor->norm_weight);
        if (!layout->in_place)
            memset((char *)tensor->dst +
                       stage_row(on, want->is_key, layout->dst_dtype, want->token, head),
                   0xff, layout->width * rope_dtype_bytes(layout->dst_dtype));
    }
    for (size_t i = 0; i < count; i++)
        want->sizes[i] = fabs(want->values[i]);
    if (who->expect == EXPECT_SAME)
        return;
    if (on->of->kind == JOB_ALIBI)
        add_bias(&on->load, want);
    else
        rotate(on, truth, want);
}

/* Infinite if an output is a NaN. */
static double largest_error(const stage *on, const expected *want) {
    const tensor_shape *layout = &on->load.shapes[want->is_key];
    double largest = 0;
    for (int head = 0, at = 0; head < layout->heads; head++) {
        const char *dst = (const char *)tensor_of(on, want->is_key)->dst +
                          stage_row(on, want->is_key, layout->dst_dtype, want->token, head);
        for (int i = 0; i < layout->width; i++, at++) {
            const double error = fabs(element_at(dst, i, layout->dst_dtype) - want->values[at]);
            largest =
                isnan(error) ? INFINITY : fmax(largest, error / fmax(want->sizes[at], LEAST_SIZE));
        }
    }
    return largest;
}

/* Room for the roundings of three separate passes; `ropetune verify` holds the tight bound. */
static double limit_of(const contender *who, bool is_key, int start) {
    static const double rounding[] = {
        [ROPE_F32] = 0x1p-24, [ROPE_F16] = 0x1p-11, [ROPE_BF16] = 0x1p-8};
    if (who->expect == EXPECT_SAME)
        return 0;
    if (who->expect == EXPECT_ROUGHLY)
        return start == 0 ? ROUGH_LIMIT : 2; /* 2: any rotation at all, but no NaN */
    return 3 * rounding[who->on->load.shapes[is_key].dst_dtype] + 2e-6;
}

static void check_call(contender *who, const reference *truth, int start, verdict *found) {
    workload *load = &who->on->load;
    const int tokens = (int)load->args.tokens;
    for (int i = 0; i < tokens; i++)
        load->positions[i] = load->args.shift ? -checked_starts[start] : checked_starts[start] + i;
    expected wanted[2 * SAMPLED_TOKENS];
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        wanted[i] = (expected){.is_key = i % 2, .token = i / 2 * (tokens - 1) / 2};
        prepare(who, truth, &wanted[i]);
    }
    const int parts = who->threads ? who->threads : 1;
    const double began = clock_now();
    for (int part = 0; part < parts; part++)
        who->run(who, part, parts);
    found->seconds = fmin(found->seconds, clock_now() - began);
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        const double error = largest_error(who->on, &wanted[i]);
        found->errors[start] = fmax(found->errors[start], error);
        found->passed &= error <= limit_of(who, wanted[i].is_key, start);
        free(wanted[i].values);
    }
}

verdict check_contender(contender *who) {
    if (who->expect == EXPECT_NOTHING)
        return (verdict){.passed = true};
    workload *load = &who->on->load;
    const int32_t first_position = load->positions[0];
    reference truth;
    if (who->on->of->kind != JOB_ALIBI)
        reference_init(&truth, &load->what.spec);

    /* Timing needs weights of 1, which would hide a contender that left them out. */
    for (int i = 0; i < load->what.spec.head_dim; i++)
        load->weight[i] = 0.75F + (float)(i % 5) / 8;
    verdict found = {.passed = true, .seconds = INFINITY};
    for (int start = 0; start < CHECKED_STARTS; start++)
        check_call(who, &truth, start, &found);

    for (int i = 0; i < load->what.spec.head_dim; i++)
        load->weight[i] = 1;
    for (int i = 0; i < load->args.tokens; i++)
        load->positions[i] = load->args.shift ? first_position : i;
    return found;
}
