/* Attention's calls on a plan. */
#pragma once

#include "few_rows.h"
#include "many_rows.h"
#include "merge.h"
#include "store.h"

/* Everything but the scratch. */
static ROPE_NOINLINE rope_fault rope_plan_worker(rope_worker *worker,
                                                 const rope_attention_plan *plan,
                                                 const rope_attention_args *args, int ith,
                                                 int nth) {
    const rope_fault fault = rope_attention_check(&worker->call, plan, args);
    if (fault.status != ROPE_OK)
        return fault;
    if (ith < 0 || ith >= nth)
        return rope_fault_of(ROPE_BAD_ARGS, "nth must be positive, and ith from 0 to nth - 1");
    if (args->tokens && !rope_lay_out(&worker->call, &worker->layout, nth))
        return rope_fault_of(ROPE_BAD_ARGS,
                             "plan is forced to a kernel that has no tile for this call");
    return fault;
}

static inline rope_fault rope_start_worker(rope_worker *worker, const rope_attention_plan *plan,
                                           const rope_attention_args *args, int ith, int nth) {
    const rope_fault fault = rope_plan_worker(worker, plan, args, ith, nth);
    if (fault.status != ROPE_OK || !args->tokens)
        return fault;
    const char *text = rope_scratch_fault(&worker->call, nth);
    if (!text)
        worker->space = rope_workspace_of(&worker->call, ith, nth);
    worker->helpers = (const rope_attention_helpers *)worker->layout.kernel->helpers;
    return rope_fault_of(ROPE_BAD_ARGS, text);
}

static inline void rope_attend_span(rope_pass *pass, int64_t span, float *states) {
    const rope_attention_layout *layout = &pass->worker->layout;
    const int width = pass->worker->call.plan->v_width, rows = layout->heads * layout->panel_rows;
    const uint32_t no_maximum = ROPE_NO_MAXIMUM;
    pass->states = states;
    memset(states, 0, (size_t)(rows * rope_state_pitch(width)) * sizeof(float));
    for (int row = 0; row < rows; row++)
        memcpy(states + row * rope_state_pitch(width) + rope_state_maximum(width), &no_maximum,
               sizeof(float));
    const int64_t end = rope_limit(pass->panel->end_cell, 0, (span + 1) * layout->span);
    for (int64_t cell = span * layout->span; cell < end; cell += pass->block_cells) {
        if (!rope_open_block(pass->worker, pass->panel, cell, pass->block_cells, &pass->block))
            continue;
        pass->careful =
            !rope_values_are_finite(pass, pass->block.seen_by_any & ~pass->block.seen_by_all);
        if (layout->tile->many_rows)
            rope_attend_many_rows(pass, rope_columns_of(pass->block.seen_by_any));
        else
            rope_attend_few_rows(pass, rope_columns_of(pass->block.seen_by_any));
    }
}

/* Takes a panel through the run's spans, and writes its output if those are all that it has. */
static inline void rope_attend_panel(const rope_worker *worker, const rope_span_run *run) {
    const rope_panel *panel = &run->panel;
    const int rows = worker->layout.heads * worker->layout.panel_rows;
    const ptrdiff_t floats = rows * rope_state_pitch(worker->call.plan->v_width);
    const int64_t before = run->first_span > panel->first_span ? run->first_span - 1 : ROPE_NO_SPAN;
    rope_partials *partials = worker->space.partials;
    rope_pass pass;
    rope_start_pass(&pass, worker, panel);
    rope_read_queries(worker, panel);
    for (int64_t span = run->first_span; span < run->end_span; span++) {
        const rope_partial partial = {panel->number, span,
                                      worker->space.states + partials->count * floats};
        rope_attend_span(&pass, span, partial.states);
        partials->items[partials->count++] = partial;
        rope_merge_partials(worker, partials, before,
                            span + 1 < panel->end_span ? span + 1 : ROPE_NO_SPAN, rows);
    }
    if (before == ROPE_NO_SPAN && run->end_span == panel->end_span)
        rope_write_output(worker, panel, partials->items[--partials->count].states, 0, rows);
}

static inline void rope_attend_run(const rope_worker *worker, int ith, int nth) {
    rope_span_run run = rope_span_run_of(&worker->call, &worker->layout, ith, nth);
    worker->space.partials->count = 0;
    while (rope_next_panel(&worker->call, &worker->layout, &run))
        rope_attend_panel(worker, &run);
}

typedef void rope_phase(const rope_worker *worker, int ith, int nth);

static inline rope_status rope_run_phase(rope_phase *phase, const rope_attention_plan *plan,
                                         const rope_attention_args *args, int ith, int nth) {
    rope_worker worker;
    const rope_status status = rope_start_worker(&worker, plan, args, ith, nth).status;
    if (status == ROPE_OK && args->tokens)
        phase(&worker, ith, nth);
    return status;
}

static inline void rope_attend_alone(const rope_worker *worker, int ith, int nth) {
    rope_store_part(worker, ith, nth);
    rope_attend_run(worker, ith, nth);
}

static inline rope_status rope_attend(const rope_attention_plan *plan,
                                      const rope_attention_args *args) {
    return rope_run_phase(rope_attend_alone, plan, args, 0, 1);
}

static inline rope_status rope_attend_store(const rope_attention_plan *plan,
                                            const rope_attention_args *args, int ith, int nth) {
    return rope_run_phase(rope_store_part, plan, args, ith, nth);
}

static inline rope_status rope_attend_part(const rope_attention_plan *plan,
                                           const rope_attention_args *args, int ith, int nth) {
    return rope_run_phase(rope_attend_run, plan, args, ith, nth);
}

static inline rope_status rope_attend_merge(const rope_attention_plan *plan,
                                            const rope_attention_args *args, int ith, int nth) {
    return rope_run_phase(rope_merge_part, plan, args, ith, nth);
}

static inline const char *rope_attention_args_fault(const rope_attention_plan *plan,
                                                    const rope_attention_args *args, int nth) {
    rope_worker worker;
    return rope_start_worker(&worker, plan, args, 0, nth).text;
}

static inline const char *rope_attention_kernel_name(const rope_attention_plan *plan,
                                                     const rope_attention_args *args) {
    rope_worker worker;
    const rope_status status = rope_plan_worker(&worker, plan, args, 0, 1).status;
    return status == ROPE_OK && args->tokens ? worker.layout.kernel->name : "none";
}

static inline int64_t rope_attention_work(const rope_attention_plan *plan,
                                          const rope_attention_args *args, int ith, int nth) {
    rope_worker worker;
    if (rope_plan_worker(&worker, plan, args, ith, nth).status != ROPE_OK)
        return -1;
    if (!args->tokens)
        return 0;
    const rope_attention_layout *layout = &worker.layout;
    rope_span_run run = rope_span_run_of(&worker.call, layout, ith, nth);
    int64_t work = 0;
    while (rope_next_panel(&worker.call, layout, &run)) {
        const int64_t first = run.panel.first_cell, end = run.panel.end_cell;
        const int64_t cells = rope_limit(run.end_span * layout->span, first, end) -
                              rope_limit(run.first_span * layout->span, first, end);
        work += cells * run.panel.rows * layout->heads;
    }
    return work;
}
