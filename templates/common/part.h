/* One thread's share of a call: a run of rows in [sequence, token, head] order. */
#pragma once

#include <stdint.h>

/* Where part `ith` of `total` things starts. */
static inline int64_t rope_share(int64_t total, int ith, int nth) {
    return total / nth * ith + total % nth * ith / nth;
}

/* Each rope_next_block gives some heads of one token, or all heads of several. */
typedef struct rope_part {
    int sequence;
    int64_t token, end_token, head, end_head;
    int64_t rows_left, tokens, heads;
} rope_part;

static inline rope_part rope_part_of(int batch, int64_t tokens, int64_t heads, int ith, int nth) {
    rope_part part = {0, 0, 0, 0, 0, batch * tokens * heads, tokens, heads};
    if (nth > 1) {
        const int64_t row = rope_share(part.rows_left, ith, nth);
        part.rows_left = rope_share(part.rows_left, ith + 1, nth) - row;
        part.end_head = row % heads;
        part.token = part.end_token = row / heads % tokens;
        part.sequence = (int)(row / heads / tokens);
    }
    return part;
}

static inline int rope_next_block(rope_part *part) {
    if (part->rows_left <= 0)
        return 0;
    part->head = part->end_head;
    if (part->head == part->heads) {
        part->head = 0;
        part->token = part->end_token;
    }
    if (part->token == part->tokens) {
        part->token = 0;
        part->sequence++;
    }
    const int64_t heads_left = part->heads - part->head;
    int64_t tokens = part->tokens - part->token;
    if (part->head || part->rows_left < heads_left)
        tokens = 1;
    else if (tokens * part->heads > part->rows_left)
        tokens = part->rows_left / part->heads;
    part->end_token = part->token + tokens;
    part->end_head = part->rows_left < heads_left ? part->head + part->rows_left : part->heads;
    part->rows_left -= tokens * (part->end_head - part->head);
    return 1;
}
