#include "stage.h"

#include "base/memory.h"
#include "lib/plan.h"

#include <math.h>
#include <stdlib.h>

enum { PAGE = 4096, IMAGE_SIDE = 32 };
enum { GRAPH_ELEMENTS = 1 << 21, MAX_GRAPH_CALLS = 128 };

const int32_t checked_starts[CHECKED_STARTS] = {1 << 12, 1 << 17, 1 << 20};

/* M-RoPE: the first axis moves from call to call, and the others place each token in an image. */
static void add_axes(workload *load) {
    const ptrdiff_t tokens = load->args.tokens;
    int32_t *positions = memory_zeroed(ROPE_MAX_AXES * tokens, sizeof *positions);
    for (int i = 0; i < tokens; i++) {
        positions[tokens + i] = 5 + i / IMAGE_SIDE;
        positions[2 * tokens + i] = 7 + i % IMAGE_SIDE;
    }
    free(load->positions);
    load->args.positions = load->positions = positions;
    load->args.axis_stride = tokens;
}

void stage_open(stage *on, const cell *of, const model_rope *rope, const header_api *header) {
    scenario what = {.op = job_op(of->kind), .spec = rope->spec, .shared_key = rope->shared_key};
    what.spec.dtype = of->dtype;
    what.spec.layout = of->layout;
    if (of->kind == JOB_FILL) /* Q is the table: a token's one row holds its cosines and sines */
        what.spec.q_heads = 1, what.spec.kv_heads = 0;
    *on = (stage){.of = of, .header = header, .model_spec = what.spec};
    workload *load = &on->load;
    workload_open(load, &what, of->tokens, NULL);
    load->what.spec.attention_factor = 1; /* ALiBi's too, or no check could see its bias */
    if (of->kind != JOB_ALIBI) {
        header->init(&load->tabled, &load->what.spec, NULL);
        load->tabled.table_rows = (int32_t)(ROPE_MAX_TABLE_BYTES / rope_row_bytes(&load->tabled));
    }
    if (what.spec.mrope_section[0])
        add_axes(load);
    if (of->memory == MEMORY_MALLOC)
        workload_skew(load);
    load->args.order = of->memory == MEMORY_BHSD ? ROPE_BHSD : ROPE_BSHD;
    load->args.inverse = of->kind == JOB_INVERSE;
}

void stage_close(stage *on) {
    workload_close(&on->load);
    free(on->split_table);
}

ptrdiff_t stage_row(const stage *on, bool is_key, rope_dtype dtype, int token, int head) {
    const tensor_shape *tensor = &on->load.shapes[is_key];
    const ptrdiff_t row = on->of->memory == MEMORY_BHSD ? (ptrdiff_t)head * on->of->tokens + token
                                                        : (ptrdiff_t)token * tensor->heads + head;
    return row * tensor->width * rope_dtype_bytes(dtype);
}

int stage_calls_per_graph(const stage *on) {
    const double elements = scenario_footprint(&on->load.what, on->of->tokens).elements;
    return (int)fmax(1, fmin(MAX_GRAPH_CALLS, GRAPH_ELEMENTS / elements));
}

static int64_t table_rows(const stage *on) {
    return (int64_t)checked_starts[CHECKED_STARTS - 1] + on->of->tokens;
}

static void *reserve(size_t bytes) {
    return memory_checked(aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE));
}

static void fill_rows(const stage *on, rope_table table, int64_t start, int64_t rows) {
    const ptrdiff_t offset = start * table.row_stride * rope_dtype_bytes(table.dtype);
    table.cos = (const char *)table.cos + offset;
    table.sin = (const char *)table.sin + offset;
    table.rows = rows;
    on->header->fill_table(&on->load.tabled, &table, start);
}

/* Only the rows that calls reach, so that the rest takes no memory. */
static void fill(const stage *on, rope_table table) {
    fill_rows(on, table, 0, rope_min(on->load.tabled.table_rows, (int)table.rows));
    for (int i = 0; i < CHECKED_STARTS; i++)
        fill_rows(on, table, checked_starts[i], on->of->tokens);
    fill_rows(on, table, 0, on->of->tokens);
}

rope_table stage_joint_table(stage *on) {
    workload *load = &on->load;
    const ptrdiff_t floats = (ptrdiff_t)(rope_row_bytes(&load->tabled) / sizeof(float));
    const bool is_new = !load->table;
    if (is_new)
        load->table = reserve(table_rows(on) * floats * sizeof(float));
    const rope_table table = {.cos = load->table,
                              .sin = (float *)load->table + floats / 2,
                              .dtype = ROPE_F32,
                              .row_stride = floats,
                              .rows = table_rows(on)};
    if (is_new)
        fill(on, table);
    load->tabled.table = load->table;
    return table;
}

rope_table stage_split_table(stage *on) {
    const int pairs = on->load.what.spec.rotary_dim / 2;
    const size_t bytes = table_rows(on) * pairs * rope_dtype_bytes(on->of->dtype);
    const bool is_new = !on->split_table;
    if (is_new)
        on->split_table = reserve(2 * bytes);
    const rope_table table = {.cos = on->split_table,
                              .sin = (char *)on->split_table + bytes,
                              .dtype = on->of->dtype,
                              .row_stride = pairs,
                              .rows = table_rows(on)};
    if (is_new)
        fill(on, table);
    return table;
}
