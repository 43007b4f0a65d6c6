#include "lib/apply.h" /* first, since its variables would shadow the types below */

#include "lineup.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdalign.h>
#include <stdlib.h>

enum { PAGE = 4096, THREADS = 2 };

const char *const role_names[ROLES] = {"floor",  "convert", "turn",        "plain",   "warm",
                                       "passes", "ggml",    "onnxruntime", "openvino"};

/* A header as its user holds it. On a page, so that headers side by side are placed alike. */
typedef struct {
    alignas(PAGE) rope_plan plan;
    rope_args args;
    const header_api *api;
    rope_table given; /* the caller's table, or the one to fill */
    void *table;
    const native_passes *passes;
} user;

static void insist(rope_status status) {
    if (status == ROPE_OK)
        return;
    fprintf(stderr, "bench: the header refused a call, with status %d\n", (int)status);
    exit(FAILED_RUN);
}

static void run_apply(void *self, int ith, int nth) {
    const user *ours = ((contender *)self)->state;
    insist(ours->api->apply_part(&ours->plan, &ours->args, ith, nth));
}

static void run_fill(void *self, int ith, int nth) {
    (void)ith, (void)nth;
    const user *ours = ((contender *)self)->state;
    insist(ours->api->fill_table(&ours->plan, &ours->given, ours->args.positions[0]));
}

static void run_init(void *self, int ith, int nth) {
    (void)ith, (void)nth;
    const contender *who = self;
    user *ours = who->state;
    insist(ours->api->init(&ours->plan, &who->on->model_spec, ours->table));
}

/* The prologue as an engine without it would run: norm, rotation in place, then the K store. */
static void run_passes(void *self, int ith, int nth) {
    const contender *who = self;
    const user *ours = who->state;
    const workload *load = &who->on->load;
    const rope_dtype dtype = load->what.spec.dtype;
    for (int is_key = 0; is_key < 2; is_key++)
        ours->passes->normalise(load->buffers[is_key],
                                load->args.tokens * load->shapes[is_key].heads,
                                load->shapes[is_key].width, load->weight, dtype);
    run_apply(self, ith, nth);
    if (dtype == ROPE_F32)
        ours->passes->narrow_to_f16(load->args.k.dst, load->args.k.src,
                                    (ptrdiff_t)(load->sizes[1] / sizeof(float)));
    else
        memcpy(load->args.k.dst, load->args.k.src, load->sizes[1]);
}

static void run_floor(void *self, int ith, int nth) {
    const contender *who = self;
    baselines_run_floor(who->state, &who->on->load, ith, nth);
}

static void run_plain(void *self, int ith, int nth) {
    const contender *who = self;
    baselines_run_plain(who->state, &who->on->load, ith, nth);
}

static void run_convert(void *self, int ith, int nth) {
    (void)ith, (void)nth;
    const contender *who = self;
    const native_passes *passes = who->state;
    const workload *load = &who->on->load;
    for (int is_key = 0; is_key < 2; is_key++) {
        const tensor_shape *tensor = &load->shapes[is_key];
        const ptrdiff_t rows = load->args.tokens * tensor->heads;
        const bool whole = tensor->touched == tensor->width;
        passes->round_trip(load->buffers[is_key] + 2 * tensor->offset, whole ? 1 : rows,
                           tensor->touched * (whole ? rows : 1), 2 * tensor->width,
                           load->what.spec.dtype);
    }
}

static void run_turn(void *self, int ith, int nth) {
    (void)ith, (void)nth;
    const contender *who = self;
    const native_passes *passes = who->state;
    const workload *load = &who->on->load;
    const rope_spec *spec = &load->what.spec;
    for (int is_key = 0; is_key < 2; is_key++)
        passes->turn(load->buffers[is_key],
                     (ptrdiff_t)load->sizes[is_key] / rope_dtype_bytes(spec->dtype), spec->dtype,
                     spec->layout);
}

static contender *add(lineup *all, stage *on, const char *name, const char *variant,
                      void (*run)(void *, int, int), const void *state) {
    contender *added = &all->members[all->count++];
    *added = (contender){.role = name, .on = on, .run = run, .state = (void *)state};
    text_copy_valid(added->variant, sizeof added->variant, variant);
    return added;
}

static void close_user(contender *self) {
    free(((user *)self->state)->table);
    free(self->state);
}

static contender *add_user(lineup *all, stage *on, const char *name, const tuned_header *header) {
    user *ours = memory_checked(aligned_alloc(PAGE, sizeof *ours));
    *ours = (user){.args = on->load.args, .api = header->api};
    contender *added = add(all, on, name, header->path, run_apply, ours);
    added->close = close_user;
    added->expect = EXPECT_EXACT;
    const job kind = on->of->kind;
    const rope_spec *spec = &on->load.what.spec;
    if (kind == JOB_INIT) {
        added->run = run_init;
        added->expect = EXPECT_NOTHING;
        added->stands_still = true;
    } else if (kind == JOB_FILL) {
        added->run = run_fill;
        ours->given = (rope_table){.cos = ours->args.q.dst,
                                   .sin = (char *)ours->args.q.dst +
                                          spec->rotary_dim / 2 * rope_dtype_bytes(spec->dtype),
                                   .dtype = spec->dtype,
                                   .row_stride = spec->head_dim,
                                   .rows = on->of->tokens};
    } else if (kind == JOB_TABLES) {
        ours->given = stage_split_table(on);
        ours->args.table = &ours->given;
    } else if (ours->api->table_bytes(spec)) {
        ours->table = memory_checked(malloc(ours->api->table_bytes(spec)));
    }
    insist(ours->api->init(&ours->plan, spec, ours->table));
    return added;
}

static void add_passes(lineup *all, stage *on, const tuned_header *header, const builder *by) {
    contender *added = add_user(all, on, role_names[ROLE_PASSES], header);
    text_copy_valid(added->variant, sizeof added->variant, by->cc.family);
    added->run = run_passes;
    user *ours = added->state;
    ours->passes = by->passes;
    rope_tensor *tensors[] = {&ours->args.q, &ours->args.k};
    for (int i = 0; i < 2; i++)
        *tensors[i] = (rope_tensor){
            .src = tensors[i]->src, .dst = on->load.buffers[i], .heads = tensors[i]->heads};
}

/* The header's other ways of doing the job. */
static void add_own_variants(lineup *all, stage *on, const header_shelf *shelf,
                             const tuned_header *header) {
    const tuned_header *others[MAX_HEADERS];
    const size_t table_bytes = header->api->table_bytes(&on->model_spec);
    if (on->of->kind == JOB_THREADS)
        add_user(all, on, "threads", header)->threads = THREADS;
    if (on->of->kind == JOB_UNTUNED && shelf_fitting(shelf, 0, others))
        add_user(all, on, "untuned", others[0]);
    if (on->of->kind == JOB_INIT && table_bytes)
        ((user *)add_user(all, on, "with_table", header)->state)->table =
            memory_checked(malloc(table_bytes));
}

static void add_floors(lineup *all, stage *on, const builder *by) {
    const job kind = on->of->kind;
    if (kind == JOB_PROLOGUE || kind == JOB_UNTUNED || kind == JOB_INIT)
        return;
    contender *floor = add(all, on, role_names[ROLE_FLOOR], "", run_floor, &by->loops);
    floor->stands_still = true;
    floor->expect = kind == JOB_COPY ? EXPECT_SAME : EXPECT_NOTHING;
    if (kind == JOB_THREADS) {
        contender *shared = add(all, on, "floor_threads", "", run_floor, &by->loops);
        shared->stands_still = true;
        shared->threads = THREADS;
    }
}

static void add_builds(lineup *all, stage *on, rivals *field, int index, unsigned roles) {
    const builder *by = &field->builders[index];
    const cell *of = on->of;
    const bool in_place = of->kind == JOB_ROTATE || of->kind == JOB_INVERSE ||
                          of->kind == JOB_TABLES || of->kind == JOB_SHIFT;
    if (roles >> ROLE_CONVERT & 1 && in_place && of->dtype != ROPE_F32) {
        contender *added =
            add(all, on, role_names[ROLE_CONVERT], by->cc.family, run_convert, by->passes);
        added->expect = EXPECT_SAME;
        added->stands_still = true;
    }
    const tensor_shape *rows = &on->load.shapes[0];
    if (roles >> ROLE_TURN & 1 && of->kind == JOB_ROTATE && rows->touched == rows->width) {
        contender *added = add(all, on, role_names[ROLE_TURN], by->cc.family, run_turn, by->passes);
        added->expect = EXPECT_NOTHING;
        added->stands_still = true;
    }
    if (of->kind != JOB_ROTATE || of->memory == MEMORY_BHSD || on->load.args.axis_stride)
        return;
    for (role each = ROLE_PLAIN; each <= ROLE_WARM; each++) {
        const baselines *loops = roles >> each & 1 ? rivals_plain(field, index, on) : NULL;
        if (!loops || !loops->plain)
            continue;
        stage_joint_table(on);
        contender *added = add(all, on, role_names[each], by->cc.family, run_plain, loops);
        added->expect = EXPECT_EXACT;
        added->stands_still = each == ROLE_WARM;
    }
}

void lineup_open(lineup *all, stage *on, const header_shelf *shelf, rivals *field, unsigned roles) {
    *all = (lineup){0};
    const tuned_header *headers[MAX_HEADERS];
    const int header_count = shelf_fitting(shelf, on->of->shape, headers);
    const user *ours = add_user(all, on, "ours", headers[0])->state;
    all->kernel = rope_kernel_name(&ours->plan, &ours->args);
    for (int i = 1; i < header_count; i++)
        add_user(all, on, "other", headers[i]);
    add_own_variants(all, on, shelf, headers[0]);
    if (roles >> ROLE_FLOOR & 1)
        add_floors(all, on, &field->builders[0]);
    for (int i = 0; i < field->builder_count; i++) {
        add_builds(all, on, field, i, roles);
        if (roles >> ROLE_PASSES & 1 && on->of->kind == JOB_PROLOGUE)
            add_passes(all, on, headers[0], &field->builders[i]);
    }
    for (int i = 0; i < field->peer_count; i++) {
        const peer *engine = field->peers[i];
        if (roles >> text_index(engine->role, role_names, ROLES) & 1 && engine->can_do(on)) {
            all->engines[all->count] = engine;
            add(all, on, engine->role, "", NULL, NULL)->expect = EXPECT_ROUGHLY;
        }
    }
}

void lineup_close(lineup *all) {
    for (contender *each = all->members; each < all->members + all->count; each++)
        if (each->close)
            each->close(each);
}
