#include "peers/attention.h"

#include "base/memory.h"
#include "check/element.h"

#include <stdlib.h>
#include <string.h>

/* Beyond these, a peer would take minutes or gigabytes. docs/benchmark.md states them. */
#define MAX_MULTIPLY_ADDS 0x1p35
#define MAX_LAYER_BYTES 0x1p29
#define MAX_SCORE_BYTES 0x1p29

enum { LINE_BYTES = 64 };

/* One thread's share. */
typedef struct {
    attention_call call;
    cache_copy *cache;
    void *state;
} share;

typedef struct {
    const attention_operator *op;
    int threads;
    share shares[];
} instance;

static void *new_rows(rope_dtype dtype, int64_t rows, int width) {
    const size_t bytes = (rope_bytes(dtype, rows * width) / LINE_BYTES + 1) * LINE_BYTES;
    return memset(memory_checked(aligned_alloc(LINE_BYTES, bytes)), 0, bytes);
}

void *attention_mask(const attention_call *call, rope_dtype dtype, int64_t columns) {
    static const uint32_t minus_infinity[] = {
        [ROPE_F32] = 0xff800000, [ROPE_F16] = 0xfc00, [ROPE_BF16] = 0xff80};
    const int tokens = call->rows / call->group;
    void *mask = new_rows(dtype, call->rows, (int)columns);
    for (int row = 0; row < call->rows; row++) {
        const int64_t own_cell = call->keys - tokens + row / call->group;
        for (int64_t cell = own_cell + 1; cell < columns; cell++)
            element_set_bits(mask, row * columns + cell, dtype, minus_infinity[dtype]);
    }
    return mask;
}

/* Where the call's `index`th vector of Q or of the output is among the workload's. */
static ptrdiff_t workload_index(const attention_workload *load, const attention_call *call,
                                ptrdiff_t index) {
    const ptrdiff_t row = index / call->heads, head = index % call->heads;
    const int first_head = call->cache.first_head * (load->spec.q_heads / load->spec.kv_heads);
    const ptrdiff_t token = row / call->group;
    return token * load->spec.q_heads + first_head + head * call->group + row % call->group;
}

static void *copy_q(const attention_workload *load, const attention_call *call) {
    const int width = call->head_dim;
    const ptrdiff_t count = (ptrdiff_t)call->rows * call->heads;
    char *q = new_rows(call->dtype, count, width);
    for (ptrdiff_t i = 0; i < count; i++)
        convert_row(q + rope_bytes(call->dtype, i * width), call->dtype,
                    (const float *)load->args.q + workload_index(load, call, i) * width, ROPE_F32,
                    width);
    return q;
}

static void copy_output_back(const attention_workload *load, const attention_call *call) {
    const int width = load->spec.value_dim;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)call->rows * call->heads; i++) {
        float *to = (float *)load->args.out + workload_index(load, call, i) * width;
        for (int element = 0; element < width; element++)
            to[element] = (float)element_at(call->out, i * call->value_dim + element, call->dtype);
    }
}

/* These are what the cache already holds, so appending them again and again changes nothing. */
static void *copy_last_cells(const attention_workload *load, const attention_call *call,
                             bool is_v) {
    const int width = is_v ? call->value_dim : call->head_dim;
    const ptrdiff_t count = (ptrdiff_t)call->rows * call->kv_heads;
    char *rows = new_rows(call->dtype, count, width);
    for (ptrdiff_t i = 0; i < count; i++) {
        const int64_t cell = call->keys - call->rows + i / call->kv_heads;
        const int head = call->cache.first_head + (int)(i % call->kv_heads);
        convert_row(rows + rope_bytes(call->dtype, i * width), call->dtype,
                    cache_source_row(load, is_v, cell, head), load->spec.k_dtype, width);
    }
    return rows;
}

static int64_t block_cells(const attention_workload *load, cache_layout layout) {
    if (layout == CACHE_PAGED)
        return PAGE_CELLS;
    const bool is_head_major = layout == CACHE_HEAD_MAJOR || load->args.cache_order == ROPE_BHSD;
    return is_head_major ? cache_padded_cells(load) : 1;
}

/* All but the buffers. */
static attention_call describe(const attention_workload *load, const attention_way *way, int ith,
                               int nth) {
    const rope_attention_spec *spec = &load->spec;
    const int group = way->folds == FOLD_NEVER ? 1 : spec->q_heads / spec->kv_heads;
    const int kv_heads = spec->kv_heads / nth;
    const int v_row_width = load->v_bytes ? spec->value_dim : spec->head_dim;
    return (attention_call){
        .rows = (int)load->args.tokens * group,
        .group = group,
        .heads = spec->q_heads / nth / group,
        .kv_heads = kv_heads,
        .head_dim = spec->head_dim,
        .value_dim = way->op->has_one_width ? v_row_width : spec->value_dim,
        .keys = load->args.keys,
        .cells = cache_padded_cells(load),
        .scale = (float)spec->scale,
        .dtype = way->dtype,
        .cache = {way->cache_dtype ? way->cache_dtype : spec->k_dtype, ith * kv_heads, kv_heads,
                  block_cells(load, way->layout), way->transposes_v},
        .v_row_width = v_row_width,
    };
}

static void timed_run(void *context, int ith, int nth) {
    (void)nth;
    const instance *self = ((variant *)context)->state;
    self->op->run(self->shares[ith].state, cache_copy_next(self->shares[ith].cache));
}

static void checked_run(void *context, int ith, int nth) {
    const variant *who = context;
    const instance *self = who->state;
    timed_run(context, ith, nth);
    if (self->op->collect)
        self->op->collect(self->shares[ith].state);
    copy_output_back((const attention_workload *)who->load, &self->shares[ith].call);
}

static void close_peer(variant *who) {
    instance *self = who->state;
    for (share *each = self->shares; each < self->shares + self->threads; each++) {
        if (each->state)
            self->op->close(each->state);
        cache_copy_close(each->cache);
        free(each->call.q), free(each->call.out), free(each->call.new_k), free(each->call.new_v);
    }
    free(self);
}

static bool open_peer(variant *who, const peer_request *how, failure *why) {
    const attention_workload *load = (const attention_workload *)who->load;
    const attention_way *way = how->which->details;
    instance *self = memory_zeroed(1, sizeof *self + how->threads * sizeof *self->shares);
    self->op = way->op;
    who->state = self, who->run = checked_run;
    for (int ith = 0; ith < how->threads; ith++) {
        share *one = &self->shares[self->threads++];
        attention_call *call = &one->call;
        *call = describe(load, way, ith, how->threads);
        call->q = copy_q(load, call);
        call->out = new_rows(call->dtype, (int64_t)call->rows * call->heads, call->value_dim);
        if (way->op->appends) {
            call->new_k = copy_last_cells(load, call, false);
            call->new_v = copy_last_cells(load, call, true);
        }
        one->cache = cache_copy_open(load, call->cache);
        one->state = way->op->open(call, why);
        if (!one->state) {
            close_peer(who);
            return false;
        }
    }
    return true;
}

static bool can_make(const attention_workload *load, const attention_way *way, int threads) {
    const rope_attention_spec *spec = &load->spec;
    const attention_call call = describe(load, way, 0, 1);
    if (spec->kv_heads % threads || spec->k_dtype != spec->v_dtype)
        return false;
    if (!rope_is_float(spec->k_dtype) && (way->cache_dtype || way->transposes_v))
        return false;
    if (way->op->has_one_width && call.value_dim != call.head_dim)
        return false;
    return !way->op->appends || call.rows <= call.keys;
}

static bool is_worth_timing(const attention_workload *load, const attention_way *way) {
    const attention_call call = describe(load, way, 0, 1);
    const double scores = (double)call.rows * call.heads * (double)call.keys;
    if (way->folds == FOLD_OR_SKIP && call.group == 1)
        return false;
    if (way->max_tokens && load->args.tokens > way->max_tokens)
        return false;
    if (way->op->keeps_scores && scores * sizeof(float) > MAX_SCORE_BYTES)
        return false;
    return scores * (call.head_dim + call.value_dim) <= MAX_MULTIPLY_ADDS &&
           (double)cache_layer_bytes(load, call.cache.dtype) <= MAX_LAYER_BYTES;
}

void attention_offer(peer_list *to, const workload *load, int threads, const attention_way *way) {
    if (load->what.type != &attention_workload_type)
        return;
    const attention_workload *attention = (const attention_workload *)load;
    if (attention->args.rotation || scenario_is(&load->what, "untuned"))
        return;
    if (can_make(attention, way, threads) && is_worth_timing(attention, way))
        to->each[to->count++] = (peer){
            way->op->role, way->op->title, way->name, open_peer, close_peer, 1, timed_run, way};
}
