#include "ops/attention/workload.h"

#include "base/memory.h"
#include "ops/attention/reference.h"
#include "ops/rotation/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALL_LAYERS_BYTES 0x1p28 /* at least; several times what one core's caches hold */
#define KEY_SIZE 3              /* with Q from -1 to 1, scores then have a variance near 1 */
enum { PAGE = 4096, DRAWN_BLOCKS = 4099 /* of 32 elements; the rest repeat them */ };

/* What a variant that makes the header's calls keeps. */
typedef struct {
    rope_attention_plan plan;
    rope_plan rotation;
    bool rotates;
} caller;

/* Everything but the memory. */
static attention_workload shape_of(const scenario *what) {
    const attention_problem *problem = what->details;
    const rope_attention_spec *spec = &problem->spec;
    const int tokens = what->setting ? (int)strtol(what->setting, NULL, 10) : problem->tokens;
    const int keys = what->size > tokens ? what->size : tokens;
    const ptrdiff_t rows = (ptrdiff_t)keys * spec->kv_heads;
    attention_workload made = {
        .spec = *spec,
        .args = {tokens, keys, .cache_order = scenario_is(what, "bhsd") ? ROPE_BHSD : ROPE_BSHD},
        .k_bytes = rope_bytes(spec->k_dtype, rows * spec->head_dim),
        .v_bytes = problem->v_is_k ? 0 : rope_bytes(spec->v_dtype, rows * spec->value_dim)};
    const size_t larger = made.k_bytes > made.v_bytes ? made.k_bytes : made.v_bytes;
    made.layer_bytes = (larger + PAGE - 1) / PAGE * PAGE * (made.v_bytes ? 2 : 1);
    made.layers = (int)ceil(ALL_LAYERS_BYTES / (double)made.layer_bytes);
    return made;
}

/* Its elements are the multiply-adds of the two products. */
static footprint measure(const scenario *what) {
    const attention_workload load = shape_of(what);
    const double tokens = (double)load.args.tokens;
    const double floats = tokens * load.spec.q_heads * (load.spec.head_dim + load.spec.value_dim);
    const double cache = (double)(load.k_bytes + load.v_bytes);
    return (footprint){.elements = floats * ((double)load.args.keys - (tokens - 1) / 2),
                       .traffic = cache + sizeof(float) * floats,
                       .working_set = cache * load.layers,
                       .memory = (double)load.layer_bytes * load.layers + sizeof(float) * floats};
}

static void fill_cache(workload *load, char *cache, size_t bytes, rope_dtype dtype, double size) {
    const size_t block = rope_bytes(dtype, ROPE_QUANT_BLOCK), period = DRAWN_BLOCKS * block;
    const size_t drawn = bytes < period ? bytes : period;
    draw_elements(&load->random, cache, dtype, (int)(drawn * ROPE_QUANT_BLOCK / block), size);
    for (size_t done = drawn; done < bytes; done += period)
        memcpy(cache + done, cache, bytes - done < period ? bytes - done : period);
}

static void copy_first_layer(void *context, int ith, int nth) {
    const attention_workload *load = context;
    for (int layer = 1 + ith; layer < load->layers; layer += nth) {
        memcpy(attention_layer_k(load, layer), attention_layer_k(load, 0), load->k_bytes);
        memcpy(attention_layer_v(load, layer), attention_layer_v(load, 0), load->v_bytes);
    }
}

static void advance(workload *base) {
    attention_workload *load = (attention_workload *)base;
    load->layer = (load->layer + 1) % load->layers;
    load->args.k = attention_layer_k(load, load->layer);
    load->args.v = attention_layer_v(load, load->layer);
}

static void open_workload(workload *base) {
    attention_workload *load = (attention_workload *)base, shape = shape_of(&base->what);
    const attention_problem *problem = base->what.details;
    const rope_attention_spec *spec = &load->spec;
    shape.base = *base;
    *load = shape;
    const size_t rows = (size_t)load->args.tokens * spec->q_heads;
    load->args.q = workload_rows(base, rows * spec->head_dim, ROPE_F32, 0);
    load->args.out = workload_zeroed(base, rows * spec->value_dim * sizeof(float));
    load->caches = workload_reserve(base, load->layer_bytes * load->layers);
    fill_cache(base, attention_layer_k(load, 0), load->k_bytes, spec->k_dtype, KEY_SIZE);
    fill_cache(base, attention_layer_v(load, 0), load->v_bytes, spec->v_dtype, 1);
    thread_pool_run(base->pool, copy_first_layer, load);
    advance(base);
    if (!problem->unrotated)
        return;
    load->rotation = problem->rotation;
    load->rotation.seq_len = load->rotation.max_position = (int32_t)load->args.keys;
    rope_plan *plan = workload_zeroed(base, sizeof *plan);
    variant_insist(rope_prepare(&plan->of.rotation, &load->rotation));
    load->args.rotation = plan; /* it has no table, so each variant puts its own in its place */
}

static const rope_attention_args *args_for(const variant *self, rope_attention_args *args) {
    const caller *own = self->state;
    *args = ((const attention_workload *)self->load)->args;
    args->rotation = own->rotates ? &own->rotation : NULL;
    return args;
}

static void run_part(void *context, int ith, int nth) {
    const variant *self = context;
    const attention_calls *calls = self->code;
    const caller *own = self->state;
    rope_attention_args args;
    variant_insist(nth == 1 ? calls->attend(&own->plan, args_for(self, &args))
                            : calls->part(&own->plan, args_for(self, &args), ith, nth));
}

static void run_merge(void *context, int ith, int nth) {
    const variant *self = context;
    const attention_calls *calls = self->code;
    const caller *own = self->state;
    rope_attention_args args;
    if (nth > 1)
        variant_insist(calls->merge(&own->plan, args_for(self, &args), ith, nth));
}

void attention_prepare_caller(variant *self, subject who, bool rotates) {
    attention_workload *load = (attention_workload *)self->load;
    const attention_calls *calls = attention_calls_of(who);
    caller *own = workload_zeroed(self->load, sizeof *own);
    own->rotates = rotates;
    variant_insist(attention_init(who, &own->plan, &load->spec));
    if (rotates) {
        const subject rotator = attention_rotator(who);
        const size_t bytes = rotation_table_bytes(rotator, &load->rotation);
        variant_insist(rotation_init(rotator, &own->rotation, &load->rotation,
                                     bytes ? workload_reserve(self->load, bytes) : NULL));
    }
    /* The benchmark starts its two threads later. */
    const int threads = self->load->pool ? thread_pool_size(self->load->pool) : 2;
    const size_t bytes = calls->scratch(&own->plan, &load->args, threads);
    if (bytes > load->args.scratch_bytes) {
        load->args.scratch = workload_zeroed(self->load, bytes);
        load->args.scratch_bytes = bytes;
    }
    self->state = own, self->code = calls;
    self->run = run_part, self->finish = run_merge;
    self->kernel = calls->kernel_name(&own->plan, args_for(self, &(rope_attention_args){0}));
}

static void prepare(variant *self, subject who) {
    attention_prepare_caller(self, who, ((attention_workload *)self->load)->args.rotation != NULL);
}

static drawn_tensor dense(const void *data, rope_dtype dtype, rope_shape shape, rope_order order) {
    return (drawn_tensor){(char *)data, dtype,
                          .rows = rope_view_of(data, dtype, shape, order, (rope_strides){0})};
}

static expected_row *expected_output(attention_workload *load, query row) {
    const rope_attention_spec *spec = &load->spec;
    const rope_attention_args *args = &load->args;
    const rope_shape queries = {args->tokens, spec->q_heads, 1, spec->head_dim};
    const rope_shape keys = {args->keys, spec->kv_heads, 1, spec->head_dim};
    const rope_shape values = {args->keys, spec->kv_heads, 1,
                               load->v_bytes ? spec->value_dim : spec->head_dim};
    reference rotation;
    if (args->rotation)
        reference_init(&rotation, &load->rotation);
    const attention_call call = {*spec,
                                 *args,
                                 1,
                                 .q = dense(args->q, ROPE_F32, queries, ROPE_BSHD),
                                 .k = dense(args->k, spec->k_dtype, keys, args->cache_order),
                                 .v = dense(args->v, spec->v_dtype, values, args->cache_order),
                                 .rotation = args->rotation ? &rotation : NULL};
    expected_row *found = attention_reference(&call, &row, 1);
    expected_row *kept = memcpy(workload_reserve(&load->base, sizeof *kept), found, sizeof *kept);
    free(found);
    return kept;
}

/* The first or the last row of the output. Each costs the reference a pass over all the keys. */
static void sample(const variant *of, int index, row_samples *into) {
    attention_workload *load = (attention_workload *)of->load;
    const rope_attention_spec *spec = &load->spec;
    const bool last = index > 0;
    const query row = {0, last ? (int)load->args.tokens - 1 : 0, last ? spec->q_heads - 1 : 0};
    if (!load->samples[last])
        load->samples[last] = expected_output(load, row);
    float *out = load->args.out;
    samples_add(into, load->samples[last],
                out + ((ptrdiff_t)row.token * spec->q_heads + row.head) * spec->value_dim,
                ROPE_F32);
}

const workload_type attention_workload_type = {
    sizeof(attention_workload), measure, open_workload, advance, prepare, NULL, sample,
    attention_baselines};
