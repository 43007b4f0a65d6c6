/* The workload's K and V in the type and layout that a peer wants. Peers that want the same share
 * one copy, whose layers take turns as the workload's do. */
#pragma once

#include "ops/attention/workload.h"

/* Every copy has a whole number of these, as llama.cpp's cache has. The extra cells are zeros. */
enum { CELL_PADDING = 256 };

/* The layout is [block, head, cell of the block, element]. So blocks of one cell are cell-major,
 * and one block of all the cells is head-major. */
typedef struct {
    rope_dtype dtype; /* a quantised type is only copied, never converted from or to */
    int first_head, heads;
    int64_t block_cells;
    bool transposes_v; /* V is [head, element, cell] instead */
} cache_format;

typedef struct cache_copy cache_copy;

typedef struct {
    char *k, *v; /* equal if the workload's V is a view of K, unless V is transposed */
} cache_layer;

int64_t cache_padded_cells(const attention_workload *load);

/* Of one layer with all its heads. */
size_t cache_layer_bytes(const attention_workload *load, rope_dtype dtype);

cache_copy *cache_copy_open(const attention_workload *load, cache_format format);
void cache_copy_close(cache_copy *self);

/* The layer that has gone unread for longest. */
cache_layer cache_copy_next(cache_copy *self);

/* One head's K or V in one cell of the workload's own cache. */
const char *cache_source_row(const attention_workload *load, bool is_v, int64_t cell, int head);

/* Rounds to the nearest. Equal types are copied. */
void convert_row(void *to, rope_dtype to_dtype, const void *from, rope_dtype from_dtype, int count);
