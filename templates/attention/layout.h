/* How a call is cut up, and which of the pieces each thread takes.
 *
 * A KV head has tokens * group query rows, token by token. A panel is some of those rows, of one or
 * more KV heads, that go through the cells together. A span is a fixed run of cells. Each panel
 * starts afresh in each span, so threads can part between any two spans. */
#pragma once

#include "args.h"

#define ROPE_MAX_PANEL_ROWS 528                           /* of all its heads, with padding */
#define ROPE_MAX_PANEL_FLOATS (128 * ROPE_MAX_PANEL_ROWS) /* of its values */
#define ROPE_LEAST_SPAN 32
#define ROPE_ENOUGH_SPANS 1024 /* in a sequence, to give 128 threads 8 each */

typedef struct rope_attention_layout {
    const rope_kernel *kernel;
    const rope_tile *tile;
    int k_direct, v_direct;        /* the tile reads the cache where it lies */
    int64_t rows;                  /* of a KV head */
    int heads;                     /* KV heads in a panel */
    int panel_rows;                /* of each of them; a multiple of the tile's */
    int64_t panels;                /* that one set of heads needs */
    int span, key_block, prefetch; /* in cells; the last is a multiple of the key block */
} rope_attention_layout;

typedef struct rope_panel {
    int64_t number; /* in [sequence, set of heads, rows] order */
    int sequence, head;
    int64_t row;
    int rows;                     /* of each head, without padding */
    int64_t first_cell, end_cell; /* that causality and the window leave to some row */
    int64_t first_span, end_span; /* at least one, so that some thread writes the output */
} rope_panel;

static inline int64_t rope_limit(int64_t x, int64_t low, int64_t high) {
    return x < low ? low : x > high ? high : x;
}

static inline int rope_round_up(int count, int multiple) {
    return rope_ceil_div(count, multiple) * multiple;
}

static inline int rope_max_panel_rows(const rope_attention_plan *plan) {
    return rope_min(ROPE_MAX_PANEL_ROWS, ROPE_MAX_PANEL_FLOATS / plan->v_width);
}

/* The first cell that causality and the window leave to a token, and the one after the last. */
static inline int64_t rope_first_visible(const rope_attention_call *call, int64_t token) {
    return rope_limit(rope_own_cell(call->args, token) - call->plan->spec.window + 1, 0,
                      call->args->keys);
}
static inline int64_t rope_end_visible(const rope_attention_call *call, int64_t token) {
    const int64_t after = call->args->bidirectional ? call->plan->spec.window : 1;
    return rope_limit(rope_own_cell(call->args, token) + after, 0, call->args->keys);
}

/* Whether the keys are unrotated, and a tile can rotate them in its registers. */
static inline int rope_rotates_in_halves(const rope_attention_call *call) {
    const rope_rotation *rotation = call->rotation;
    return call->args->rotation && rotation->layout == ROPE_HALF &&
           2 * rotation->pairs == rotation->head_dim && rotation->pairs % ROPE_PAD == 0;
}

/* Of a kernel's tiles that fit the call, takes the one that pads and widens least. */
static inline int rope_choose_tile(const rope_attention_call *call, rope_attention_layout *layout,
                                   const rope_kernel *kernel) {
    const rope_attention_spec *spec = &call->plan->spec;
    const int many_rows = layout->rows > ROPE_FEW_ROWS;
    const int k_readable = !many_rows && spec->head_dim % ROPE_PAD == 0;
    const int v_readable = !many_rows && spec->value_dim % ROPE_PAD == 0;
    int least = INT32_MAX;
    for (const rope_tile *tile = rope_tiles_of(kernel); tile->rows; tile++) {
        const int k_direct = k_readable && tile->k_dtype == spec->k_dtype &&
                             (tile->rotates ? rope_rotates_in_halves(call) : !call->args->rotation);
        const int v_direct = v_readable && tile->v_dtype == spec->v_dtype;
        const int tiles =
            rope_ceil_div((int)rope_limit(layout->rows, 1, ROPE_MAX_PANEL_ROWS), tile->rows);
        const int rotations_repeated = tile->rotates ? tiles - 1 : 0;
        const int cost = tiles * (tile->rows + 1) + rotations_repeated - k_direct - v_direct;
        if (tile->many_rows != many_rows || cost >= least ||
            (!k_direct && (tile->k_dtype != ROPE_F32 || tile->rotates)) ||
            (!v_direct && tile->v_dtype != ROPE_F32))
            continue;
        least = cost;
        layout->kernel = kernel, layout->tile = tile;
        layout->k_direct = k_direct, layout->v_direct = v_direct;
    }
    return least < INT32_MAX;
}

/* The shape of one sequence alone decides this, since it changes the bits. Spans are long, to make
 * merging them cheap, unless there would then be too few for many threads. */
static inline int rope_span_cells(const rope_attention_call *call, int64_t rows, int64_t cells) {
    const int64_t panels =
        call->plan->spec.kv_heads * rope_limit(rows / ROPE_FEW_ROWS, 1, ROPE_ENOUGH_SPANS);
    int span = rows > ROPE_FEW_ROWS ? 1024 : cells < 4096 ? 128 : 256;
    while (span > ROPE_LEAST_SPAN * panels && span > cells * panels / ROPE_ENOUGH_SPANS)
        span /= 2;
    return span;
}

/* Whether the heads of a cell lie close enough to be fetched as one piece. */
static inline int rope_heads_adjoin(const rope_view *view) {
    return view->head.stride > 0 && view->head.stride <= 2 * view->row_bytes;
}

/* They share lines that the CPU fetches ahead, or angles. A head-major cache has neither. */
static inline int rope_heads_gain_together(const rope_attention_call *call) {
    return rope_heads_adjoin(&call->k) || call->args->rotation;
}

/* As many rows as the kernel wants, or fewer if a thread would then get under 8 spans. */
static inline int rope_panel_rows(const rope_attention_call *call,
                                  const rope_attention_layout *layout, int64_t cells, int nth) {
    const int64_t spans = (int64_t)call->batch * call->plan->spec.kv_heads *
                          rope_limit(cells / layout->span, 1, INT32_MAX);
    const int64_t wanted = nth > 1 ? (8 * (int64_t)nth - 1) / spans + 1 : 1; /* panels of a head */
    int most =
        rope_min(layout->kernel->schedule[ROPE_AXIS_PANEL_ROWS], rope_max_panel_rows(call->plan));
    if (layout->tile->many_rows)
        most = (int)rope_limit(layout->rows / wanted, ROPE_FEW_ROWS - ROPE_MAX_TILE_ROWS, most);
    const int64_t panels = (layout->rows - 1) / most + 1;
    return rope_round_up((int)((layout->rows - 1) / panels + 1), layout->tile->rows);
}

/* The most KV heads that a panel can take while the threads' shares stay within 1/8 of equal. A
 * short cache may be less even, since threads that part its heads fetch each other's lines. */
static inline int rope_panel_heads(const rope_attention_call *call,
                                   const rope_attention_layout *layout, int64_t cells, int nth) {
    const int *schedule = layout->kernel->schedule, kv_heads = call->plan->spec.kv_heads;
    if (layout->panels > 1 || !schedule[ROPE_AXIS_ALL_HEADS])
        return 1;
    int heads = rope_min(kv_heads, rope_max_panel_rows(call->plan) / layout->panel_rows);
    if (!rope_heads_gain_together(call)) /* but where RAM is the bound, two streams beat one */
        heads = rope_min(heads, layout->rows <= 2 ? 2 : 1);
    for (; heads > 1; heads--) {
        const int64_t sets = (int64_t)call->batch * (kv_heads / heads);
        const int64_t most = (sets * ((cells - 1) / layout->span + 1) - 1) / nth + 1;
        const int even = most * layout->span * 8 <= sets * cells * (cells < 8192 ? 12 : 9) / nth;
        if (kv_heads % heads == 0 &&
            (sets % nth == 0 || (even && !schedule[ROPE_AXIS_SPLIT_HEADS])))
            break;
    }
    return heads > 1 ? heads : 1;
}

/* What was tuned for all heads together does not suit a head that has to go alone, as in a
 * head-major cache. */
static inline void rope_set_key_block(const rope_attention_call *call,
                                      rope_attention_layout *layout) {
    const int *schedule = layout->kernel->schedule;
    const ptrdiff_t cell_bytes = layout->heads * call->k.row_bytes;
    const int alone = schedule[ROPE_AXIS_ALL_HEADS] && call->plan->spec.kv_heads > 1 &&
                      (layout->heads == 1 || !rope_heads_gain_together(call));
    layout->key_block = schedule[ROPE_AXIS_KEY_BLOCK];
    layout->prefetch = schedule[ROPE_AXIS_PREFETCH];
    if (!layout->tile->many_rows && (alone || !layout->key_block)) {
        layout->key_block = cell_bytes >= 2048 ? 8 : cell_bytes >= 512 ? 16 : 32;
        layout->prefetch = 2 * layout->key_block;
    }
}

/* Fails only for a kernel that was forced on a call that it cannot do. */
static inline int rope_lay_out(const rope_attention_call *call, rope_attention_layout *layout,
                               int nth) {
    const rope_attention_args *args = call->args;
    const int kind = args->tokens == 1                   ? ROPE_DECODE
                     : args->tokens <= ROPE_BATCH_TOKENS ? ROPE_BATCH
                                                         : ROPE_PREFILL;
    const rope_choices *kinds = call->plan->choices + (args->rotation ? ROPE_ATTENTION_KINDS : 0);
    const int64_t cells = args->keys - rope_first_visible(call, 0);
    layout->rows = args->tokens * call->plan->group;
    /* A batch with more rows than its winner was made for is a small prefill. */
    if (!rope_choose_tile(call, layout, rope_kernel_for(&kinds[kind], args->keys)) &&
        !rope_choose_tile(call, layout, rope_kernel_for(&kinds[ROPE_PREFILL], args->keys)) &&
        !rope_choose_tile(call, layout, rope_last_kernel(&kinds[kind])))
        return 0;
    layout->span = rope_span_cells(call, layout->rows, cells);
    layout->panel_rows = rope_panel_rows(call, layout, cells, nth);
    layout->panels = (layout->rows - 1) / layout->panel_rows + 1;
    layout->heads = rope_panel_heads(call, layout, cells, nth);
    rope_set_key_block(call, layout);
    return 1;
}

static ROPE_NOINLINE rope_panel rope_panel_of(const rope_attention_call *call,
                                              const rope_attention_layout *layout, int64_t number) {
    const int64_t set = number / layout->panels;
    const int sets = call->plan->spec.kv_heads / layout->heads, group = call->plan->group;
    rope_panel panel;
    panel.number = number;
    panel.sequence = (int)(set / sets);
    panel.head = (int)(set % sets) * layout->heads;
    panel.row = number % layout->panels * layout->panel_rows;
    panel.rows = (int)rope_limit(layout->rows - panel.row, 1, layout->panel_rows);
    panel.first_cell = rope_first_visible(call, panel.row / group);
    panel.end_cell = rope_end_visible(call, (panel.row + panel.rows - 1) / group);
    panel.first_span = panel.first_cell / layout->span;
    panel.end_span =
        rope_limit((panel.end_cell - 1) / layout->span, panel.first_span, INT32_MAX) + 1;
    return panel;
}

/* One thread's run of spans, in [panel, span] order. A span costs its panel's rows. */
typedef struct rope_span_run {
    rope_panel panel;
    int64_t first_span, end_span; /* of that panel, after rope_next_panel */
    int64_t next_panel, cost_before, from, to;
} rope_span_run;

static inline int64_t rope_panel_cost(const rope_panel *panel) {
    return (panel->end_span - panel->first_span) * panel->rows;
}

static inline rope_span_run rope_span_run_of(const rope_attention_call *call,
                                             const rope_attention_layout *layout, int ith,
                                             int nth) {
    int64_t set_cost = 0, number = 0;
    do {
        const rope_panel panel = rope_panel_of(call, layout, number);
        set_cost += rope_panel_cost(&panel);
    } while (++number < layout->panels);
    const int64_t total = set_cost * call->batch * (call->plan->spec.kv_heads / layout->heads);
    rope_span_run run;
    run.from = rope_share(total, ith, nth);
    run.to = rope_share(total, ith + 1, nth);
    run.next_panel = run.from / set_cost * layout->panels;
    run.cost_before = run.from / set_cost * set_cost;
    return run;
}

/* The first span of the run's panel that starts at or after a cost. */
static inline int64_t rope_span_at(const rope_span_run *run, int64_t cost) {
    const int64_t within = rope_limit(cost - run->cost_before, 0, rope_panel_cost(&run->panel));
    return run->panel.first_span + (within + run->panel.rows - 1) / run->panel.rows;
}

static inline int rope_next_panel(const rope_attention_call *call,
                                  const rope_attention_layout *layout, rope_span_run *run) {
    while (run->cost_before < run->to) {
        run->panel = rope_panel_of(call, layout, run->next_panel++);
        run->first_span = rope_span_at(run, run->from);
        run->end_span = rope_span_at(run, run->to);
        run->cost_before += rope_panel_cost(&run->panel);
        if (run->first_span < run->end_span)
            return 1;
    }
    return 0;
}
