#include "peers/cache_copy.h"

#include "base/memory.h"
#include "check/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, PATTERNS_OF_16_BITS = 1 << 16 };

struct cache_copy {
    const attention_workload *load;
    cache_format format;
    char *memory;
    size_t layer_bytes, v_offset;
    int layers, turn;
    int users;
    cache_copy *next;
};

static cache_copy *open_copies;

static uint32_t nearest_bits(double value, rope_dtype dtype) {
    const double half_step = element_half_ulp(element_encode(value, dtype), dtype);
    return element_encode(value + copysign(half_step, value), dtype);
}

/* A cache has up to a billion elements, so each 16-bit pattern is converted only once. */
static uint32_t converted_bits(uint32_t bits, rope_dtype from, rope_dtype to) {
    static uint32_t known[ROPE_BF16 + 1][ROPE_BF16 + 1][PATTERNS_OF_16_BITS];
    if (from == ROPE_F32)
        return nearest_bits(element_value(bits, from), to);
    uint32_t *entry = &known[from][to][bits];
    if (!*entry)
        *entry = nearest_bits(element_value(bits, from), to);
    return *entry;
}

void convert_row(void *to, rope_dtype to_dtype, const void *from, rope_dtype from_dtype,
                 int count) {
    if (to_dtype == from_dtype) {
        memcpy(to, from, rope_bytes(to_dtype, count));
        return;
    }
    for (int i = 0; i < count; i++)
        element_set_bits(to, i, to_dtype,
                         converted_bits(element_bits(from, i, from_dtype), from_dtype, to_dtype));
}

int64_t cache_padded_cells(const attention_workload *load) {
    return (load->args.keys + CELL_PADDING - 1) / CELL_PADDING * CELL_PADDING;
}

size_t cache_layer_bytes(const attention_workload *load, rope_dtype dtype) {
    const int width = load->spec.head_dim + (load->v_bytes ? load->spec.value_dim : 0);
    return rope_bytes(dtype, cache_padded_cells(load) * load->spec.kv_heads * width);
}

const char *cache_source_row(const attention_workload *load, bool is_v, int64_t cell, int head) {
    const int width = is_v && load->v_bytes ? load->spec.value_dim : load->spec.head_dim;
    const int64_t row = load->args.cache_order == ROPE_BHSD ? head * load->args.keys + cell
                                                            : cell * load->spec.kv_heads + head;
    const char *layer = is_v ? attention_layer_v(load, 0) : attention_layer_k(load, 0);
    return layer + rope_bytes(load->spec.k_dtype, row * width);
}

static void fill_rows(const cache_copy *self, bool is_v, int width, char *to) {
    const attention_workload *load = self->load;
    const cache_format *format = &self->format;
    const int64_t block = format->block_cells;
    for (int64_t cell = 0; cell < load->args.keys; cell++)
        for (int head = 0; head < format->heads; head++) {
            const int64_t row = (cell / block * format->heads + head) * block + cell % block;
            convert_row(to + rope_bytes(format->dtype, row * width), format->dtype,
                        cache_source_row(load, is_v, cell, format->first_head + head),
                        load->spec.k_dtype, width);
        }
}

/* A few cells at a time, which are read from the CPU's cache for all but their first element. */
static void fill_transposed_v(const cache_copy *self, char *to) {
    enum { CELLS_AT_A_TIME = 32 };
    const attention_workload *load = self->load;
    const rope_dtype dtype = self->format.dtype;
    const int64_t cells = cache_padded_cells(load);
    const int width = load->spec.value_dim;
    float rows[CELLS_AT_A_TIME][ROPE_MAX_ATTENTION_DIM]; /* room for any type */
    for (int head = 0; head < self->format.heads; head++)
        for (int64_t first = 0; first < load->args.keys; first += CELLS_AT_A_TIME) {
            const int count = rope_min(CELLS_AT_A_TIME, (int)(load->args.keys - first));
            for (int i = 0; i < count; i++)
                convert_row(rows[i], dtype,
                            cache_source_row(load, true, first + i, self->format.first_head + head),
                            load->spec.k_dtype, width);
            for (int element = 0; element < width; element++)
                for (int i = 0; i < count; i++)
                    element_set_bits(to, (head * width + element) * cells + first + i, dtype,
                                     element_bits(rows[i], element, dtype));
        }
}

static size_t whole_pages(size_t bytes) {
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static void fill(cache_copy *self) {
    const attention_workload *load = self->load;
    const cache_format *format = &self->format;
    const int64_t rows = cache_padded_cells(load) * format->heads;
    self->layer_bytes = whole_pages(rope_bytes(format->dtype, rows * load->spec.head_dim));
    if (load->v_bytes || format->transposes_v) {
        self->v_offset = self->layer_bytes;
        self->layer_bytes += whole_pages(rope_bytes(format->dtype, rows * load->spec.value_dim));
    }

    /* As many bytes in all as the workload's layers, so a wider type has fewer of them. */
    const double all_bytes = (double)load->layers * (double)load->layer_bytes;
    self->layers = (int)ceil(all_bytes / (double)cache_layer_bytes(load, format->dtype));
    self->memory = memory_checked(aligned_alloc(PAGE_BYTES, self->layers * self->layer_bytes));
    memset(self->memory, 0, self->layer_bytes);
    fill_rows(self, false, load->spec.head_dim, self->memory);
    if (format->transposes_v)
        fill_transposed_v(self, self->memory + self->v_offset);
    else if (load->v_bytes)
        fill_rows(self, true, load->spec.value_dim, self->memory + self->v_offset);
    for (int layer = 1; layer < self->layers; layer++)
        memcpy(self->memory + layer * self->layer_bytes, self->memory, self->layer_bytes);
}

static bool is_same_format(const cache_format *a, const cache_format *b) {
    return a->dtype == b->dtype && a->first_head == b->first_head && a->heads == b->heads &&
           a->block_cells == b->block_cells && a->transposes_v == b->transposes_v;
}

cache_copy *cache_copy_open(const attention_workload *load, cache_format format) {
    cache_copy *self = open_copies;
    while (self && (self->load != load || !is_same_format(&self->format, &format)))
        self = self->next;
    if (!self) {
        self = memory_zeroed(1, sizeof *self);
        *self = (cache_copy){.load = load, .format = format, .next = open_copies};
        open_copies = self;
        fill(self);
    }
    self->users++;
    return self;
}

void cache_copy_close(cache_copy *self) {
    if (--self->users)
        return;
    cache_copy **link = &open_copies;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    free(self->memory), free(self);
}

cache_layer cache_copy_next(cache_copy *self) {
    char *k = self->memory + self->turn * self->layer_bytes;
    self->turn = (self->turn + 1) % self->layers;
    return (cache_layer){k, k + self->v_offset};
}
