#include "tune/problems.h"

#include "base/memory.h"
#include "base/names.h"
#include "check/gate.h"
#include "lib/plan.h"

#include <stdio.h>

static bool same(const problem *a, const problem *b) {
    return a->what.op == b->what.op && a->what.spec.dtype == b->what.spec.dtype &&
           a->what.spec.layout == b->what.spec.layout && a->pairs == b->pairs &&
           a->distance == b->distance;
}

static problem pose(const model_rope *rope, int index, rope_op op, rope_dtype dtype,
                    rope_layout layout) {
    problem posed = {{op, rope->spec, rope->shared_key}, index, 0, 0};
    posed.what.spec.dtype = dtype;
    posed.what.spec.layout = layout;
    if (rope_is_alibi(&rope->spec)) {
        posed.what.op = ROPE_OP_ALIBI;
        posed.what.spec.layout = ROPE_HALF;
        return posed;
    }
    rope_plan plan;
    const rope_spec runnable = gate_runnable(&rope->spec);
    rope_prepare(&plan, &runnable);
    posed.pairs = plan.pairs;
    posed.distance = plan.rotary_dim / 2;
    if (plan.pairs != runnable.scaling.turning_pairs) /* a gain moves the still pairs too */
        posed.what.spec.scaling.turning_pairs = plan.pairs;
    return posed;
}

problem *problems_list(const settings *asked, int *count) {
    enum { DTYPES = 3, LAYOUTS = 2, KINDS = ROPE_OPS * DTYPES * LAYOUTS };
    problem *list = memory_zeroed((size_t)KINDS * MODEL_MAX_ROPES, sizeof *list);
    *count = 0;
    for (int i = 0; i < KINDS * asked->model->rope_count; i++) {
        const int index = i / KINDS;
        const rope_op op = (rope_op)(i % KINDS / (DTYPES * LAYOUTS));
        const rope_dtype dtype = (rope_dtype)(ROPE_F32 + i / LAYOUTS % DTYPES);
        const rope_layout layout = (rope_layout)(i % LAYOUTS);
        const unsigned ops = asked->ops | (dtype == ROPE_F32 ? asked->f32_ops : 0);
        if (!(ops >> op & asked->dtypes >> dtype & asked->layouts >> layout & 1))
            continue;
        list[*count] = pose(&asked->model->ropes[index], index, op, dtype, layout);
        int twin = 0;
        while (!same(&list[twin], &list[*count]))
            twin++;
        *count += twin == *count;
    }
    return list;
}

int problem_tokens(const problem *posed, const settings *asked, int regime) {
    const bool own = posed->what.op == ROPE_OP_SHIFT && regime == asked->regimes - 1;
    return own && asked->shift_tokens ? asked->shift_tokens : asked->tokens[regime];
}

json *problem_record(const problem *posed) {
    const rope_spec *spec = &posed->what.spec;
    json *record = json_new_map();
    json_set(record, "op", json_new_text(op_names[posed->what.op]));
    json_set(record, "dtype", json_new_text(dtype_names[spec->dtype]));
    json_set(record, "layout", json_new_text(layout_names[spec->layout]));
    json_set(record, "pairs", json_new_int(posed->pairs));
    json_set(record, "distance", json_new_int(posed->distance));
    json_set(record, "spec", json_new_int(posed->spec_index));
    json_set(record, "head_dim", json_new_int(posed->pairs ? spec->head_dim : ALIBI_KEYS));
    json_set(record, "q_heads", json_new_int(spec->q_heads));
    json_set(record, "kv_heads", json_new_int(posed->what.shared_key ? 1 : spec->kv_heads));
    json_set(record, "shared_key", json_new_bool(posed->what.shared_key));
    return record;
}

const char *problem_label(const problem *posed) {
    static char label[48];
    const rope_op op = posed->what.op;
    snprintf(label, sizeof label, "%s%s%s %s", op ? op_names[op] : "", op ? " " : "",
             dtype_names[posed->what.spec.dtype],
             op == ROPE_OP_ALIBI ? "scores" : layout_names[posed->what.spec.layout]);
    return label;
}
