/* Runs a kernel on some tokens and heads of one tensor, with all that goes around it. */
#pragma once

#include "call.h"

#define ROPE_WEAVE_BYTES 1024 /* that one token gets through before the next has its turn */

/* Writes what does not turn in each of the job's rows: copied bit for bit, or in a prologue
 * weighed, scaled and converted. */
static inline void rope_write_rest(const rope_plan *plan, const rope_operand *operand, int pairs) {
    const rope_job *job = &operand->job;
    const rope_target *target = operand->kernel->target;
    const int second = plan->layout == ROPE_HALF ? job->distance : pairs;
    const int spans[3][2] = {
        {-operand->offset, 0}, {pairs, second}, {second + pairs, operand->width - operand->offset}};
    for (int span = 0; span < 3; span++) {
        const int first = spans[span][0], count = spans[span][1] - first;
        if (!count)
            continue;
        rope_rows rows = rope_rows_of(
            job->dst + first * rope_dtype_bytes(job->dst_dtype), job->dst_dtype,
            job->src + first * rope_dtype_bytes(job->src_dtype), job->src_dtype, count);
        rows.rows = job->heads, rows.src_stride = job->src_head, rows.dst_stride = job->dst_head;
        if (operand->fused) {
            rows.weight = job->weight ? job->weight + first : NULL;
            rows.scales = job->head_scales;
        }
        for (int token = 0; token < job->tokens; token++) {
            (operand->fused ? target->convert : target->copy)(&rows);
            rows.src += job->src_token, rows.dst += job->dst_token;
        }
    }
}

/* Takes tokens from several parts of the job in turn, a few heads at a time. RAM serves several
 * streams of addresses faster than one. */
static ROPE_APART void rope_weave(const rope_kernel *kernel, const rope_job *whole) {
    const int apart = (whole->tokens - 1) / kernel->weave + 1;
    const int heads =
        1 + (ROPE_WEAVE_BYTES - 1) / (2 * whole->pairs * (int)rope_dtype_bytes(whole->src_dtype));
    rope_job job = *whole;
    job.src_token *= apart, job.dst_token *= apart, job.angle_stride *= apart;
    for (int first = 0; first < apart; first++) {
        job.tokens = (whole->tokens - first - 1) / apart + 1;
        job.cos = whole->cos + first * whole->angle_stride;
        job.sin = whole->sin + first * whole->angle_stride;
        for (int head = 0; head < whole->heads; head += heads) {
            job.src = whole->src + first * whole->src_token + head * whole->src_head;
            job.dst = whole->dst + first * whole->dst_token + head * whole->dst_head;
            job.heads = rope_min(whole->heads - head, heads);
            job.angles_ahead = head ? 0 : whole->angles_ahead;
            job.more = first + 1 < apart || head + heads < whole->heads;
            kernel->run(&job);
        }
    }
}

static inline void rope_run_job(const rope_plan *plan, const rope_operand *operand) {
    const int turns = operand->job.cos != NULL;
    if (turns ? operand->has_rest : operand->job.src != operand->job.dst)
        rope_write_rest(plan, operand, turns ? plan->pairs : 0);
    if (turns && operand->kernel->weave > 1 && !operand->by_head && operand->job.tokens > 1)
        rope_weave(operand->kernel, &operand->job);
    else if (turns)
        operand->kernel->run(&operand->job);
}

/* One token of a prologue, in groups of heads that stay in cache between the sum and the rest. */
static inline void rope_run_prologue(const rope_plan *plan, rope_operand *operand) {
    const rope_tensor *tensor = operand->tensor;
    rope_job *job = &operand->job;
    const float scale = rope_scale_of(tensor);
    const char *src = job->src;
    char *dst = job->dst;
    const int heads = job->heads;
    float head_scales[ROPE_MAX_NORM_HEADS];
    job->head_scales = head_scales;
    job->weight = tensor->norm_weight ? tensor->norm_weight + operand->offset : NULL;
    for (int head = 0; head < heads; head += ROPE_MAX_NORM_HEADS) {
        job->src = src + head * job->src_head;
        job->dst = dst + head * job->dst_head;
        job->heads = rope_min(heads - head, ROPE_MAX_NORM_HEADS);
        if (tensor->norm_weight)
            operand->kernel->target->norms(job->src -
                                               operand->offset * rope_dtype_bytes(job->src_dtype),
                                           job->src_head, job->src_dtype, job->heads,
                                           operand->width, rope_eps_of(tensor), scale, head_scales);
        else
            for (int i = 0; i < job->heads; i++)
                head_scales[i] = scale;
        rope_run_job(plan, operand);
    }
    job->head_scales = NULL;
}
