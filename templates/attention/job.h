/* What passes between rope_attend and its kernels. A kernel is a list of register tiles for the two
 * products, Q by K and the weights by V. Its size is a call's keys. */
#pragma once

#include "prefetch.h"
#include "state.h"

/* These fix the order of the arithmetic, so they are not tuned. */
#define ROPE_FEW_ROWS 32    /* up to this many query rows a KV head, scores are dot products */
#define ROPE_BLOCK_CELLS 64 /* that share a running maximum; also the pitch of rows of scores */
#define ROPE_CHAIN 64       /* terms that a matrix product sums before it adds them to the rest */

#define ROPE_MAX_TILE_ROWS 8

/* Calls are tuned apart by their tokens: one, up to ROPE_BATCH_TOKENS, or more. */
enum { ROPE_DECODE, ROPE_BATCH, ROPE_PREFILL, ROPE_ATTENTION_KINDS };
#define ROPE_BATCH_TOKENS 16

/* A kernel's key is the kind, plus ROPE_ATTENTION_KINDS for unrotated keys; the types of K and V;
 * their widths; and the group. These are the fields of its schedule. */
enum {
    ROPE_AXIS_KEY_BLOCK,  /* few rows: cells that a head takes at a time; 0: by their size */
    ROPE_AXIS_ALL_HEADS,  /* the KV heads go through the cells together, if they fit a panel */
    ROPE_AXIS_PREFETCH,   /* how many cells ahead; 0: not at all */
    ROPE_AXIS_PANEL_ROWS, /* many rows: those that share one packing of K and V */
    ROPE_AXIS_KEY_TABLE,  /* the keys' angles come from the rotation's table, where it has them */
    ROPE_AXIS_SPLIT_HEADS /* threads share out the heads before the keys */
};

/* Rows of one type that may lie anywhere. Row j starts at rows[j] + offset. */
typedef struct rope_row_list {
    const char *const *rows;
    ptrdiff_t offset;
    int count, width;
    rope_dtype dtype;
} rope_row_list;

/* One call of a tile. `rows` is a multiple of its own, right.count of 4 and right.width of 16. */
typedef struct rope_product {
    /* In strips, each with some elements of every row: 16 of them for dot products, and otherwise
     * one strip of ROPE_BLOCK_CELLS. */
    const float *left;
    rope_row_list right;
    float *out;
    ptrdiff_t out_pitch; /* floats from row to row */
    int rows;
    int heads; /* few rows: it is repeated, each time with the next rows of `left` and `out` */
    ptrdiff_t head_stride; /* and with right.offset this much larger */
    int overwrite;         /* many rows: the product replaces `out`, and is not added to it */
    rope_prefetcher *ahead;
    int ahead_bytes;            /* that each head prefetches */
    const float *const *angles; /* of each key, for a tile that rotates */
} rope_product;

ROPE_INLINE void rope_next_head(rope_product *job, ptrdiff_t left_width) {
    job->left += job->rows * left_width;
    job->right.offset += job->head_stride;
    job->out += job->rows * job->out_pitch;
}

typedef struct rope_tile {
    int rows; /* 0 ends a list */
    int many_rows;
    int rotates; /* it rotates the keys, which must be half-split pairs and nothing else */
    /* What it reads. A cache of another type is widened to f32 first. */
    rope_dtype k_dtype, v_dtype;
    /* With few rows, out[r][j] = left[r] . right[j]. With many, it is `values`, and K comes
     * transposed. */
    void (*scores)(const rope_product *product);
    void (*values)(const rope_product *product); /* out[r] += the sum of left[r][j] * right[j] */
} rope_tile;

static inline const rope_tile *rope_tiles_of(const rope_kernel *kernel) {
    return ((const rope_tile *(*)(void))kernel->run)();
}

/* What one query row sees of a block of cells, and what is added to its scores. */
typedef struct rope_visibility {
    uint64_t cells;           /* a bit for each */
    const char *bias;         /* the additive mask's values for the block, or NULL */
    float bias_factor, slope; /* in base 2 */
    uint32_t distance;        /* of the block's first cell from the token's own; signed */
} rope_visibility;

/* Turns columns `from` to `to` - 1 of rows of scores into weights. Both are multiples of 16. */
typedef struct rope_softmax {
    float *scores, *states;
    const rope_visibility *visible; /* NULL: each row sees every column as it is */
    int rows, from, to;
    int width;     /* of the padded values */
    float softcap; /* in base 2, or 0. The scores come divided by the cap */
    rope_dtype bias_dtype;
    int bias_count;
} rope_softmax;

/* One instruction set's share of the work around the tiles; simd/ holds their contracts. */
typedef struct rope_attention_helpers {
    const rope_helpers *rotation;
    void (*unpack)(const rope_row_list *list, float *to, ptrdiff_t pitch);
    void (*rotate)(const rope_rotation *plan, const rope_row_list *list, const float *const *angles,
                   float *to, ptrdiff_t pitch);
    void (*transpose)(const float *rows, ptrdiff_t pitch, int count, int width, float *columns);
    void (*softmax)(const rope_softmax *job);
    void (*merge)(float *states, const float *later, int rows, int width);
    void (*accumulate)(float *sums, float factor, const float *row, int width);
} rope_attention_helpers;
