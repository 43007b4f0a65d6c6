/* Runs a kernel on some tokens and heads of one tensor, with all that goes around it. */
#pragma once

#include "call.h"

#define ROPE_STREAM_BYTES 1024 /* of one token, before the next stream of tokens goes on */

/* Writes what does not rotate in each of the job's rows: copied bit for bit, or in a prologue
 * weighed, scaled and converted. */
static inline void rope_write_rest(const rope_rotation *plan, const rope_operand *operand,
                                   int pairs) {
    const rope_job *job = &operand->job;
    const rope_helpers *helpers = rope_helpers_of(operand->kernel);
    const int second = plan->layout == ROPE_HALF ? job->distance : pairs;
    const int spans[3][2] = {
        {-operand->offset, 0}, {pairs, second}, {second + pairs, operand->width - operand->offset}};
    for (int span = 0; span < 3; span++) {
        const int first = spans[span][0], count = spans[span][1] - first;
        if (!count)
            continue;
        rope_rows rows =
            rope_rows_of(job->dst + rope_bytes(job->dst_dtype, first), job->dst_dtype,
                         job->src + rope_bytes(job->src_dtype, first), job->src_dtype, count);
        rows.rows = job->heads, rows.src_stride = job->src_head, rows.dst_stride = job->dst_head;
        if (operand->fused) {
            rows.weight = job->weight ? job->weight + first : NULL;
            rows.scales = job->head_scales;
        }
        for (int token = 0; token < job->tokens; token++) {
            (operand->fused ? helpers->convert : helpers->copy)(&rows);
            rows.src += job->src_token, rows.dst += job->dst_token;
        }
    }
}

/* Takes tokens from several parts of the job in turn, a few heads at a time. RAM serves several
 * streams of addresses faster than one. */
static ROPE_NOINLINE void rope_run_token_streams(const rope_kernel *kernel, const rope_job *whole) {
    const int apart = (whole->tokens - 1) / rope_token_streams(kernel) + 1;
    const int heads =
        1 + (ROPE_STREAM_BYTES - 1) / (int)rope_bytes(whole->src_dtype, 2 * whole->pairs);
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
            rope_run_kernel(kernel, &job);
        }
    }
}

static inline void rope_run_job(const rope_rotation *plan, const rope_operand *operand) {
    const int rotates = operand->job.cos != NULL;
    if (rotates ? operand->has_rest : operand->job.src != operand->job.dst)
        rope_write_rest(plan, operand, rotates ? plan->pairs : 0);
    if (rotates && rope_token_streams(operand->kernel) > 1 && !operand->by_head &&
        operand->job.tokens > 1)
        rope_run_token_streams(operand->kernel, &operand->job);
    else if (rotates)
        rope_run_kernel(operand->kernel, &operand->job);
}

/* One token of a prologue, in groups of heads that stay in cache between the sum and the rest. */
static inline void rope_run_prologue(const rope_rotation *plan, rope_operand *operand) {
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
        const char *rows = job->src - rope_bytes(job->src_dtype, operand->offset);
        if (tensor->norm_weight)
            rope_helpers_of(operand->kernel)
                ->norms(rows, job->src_head, job->src_dtype, job->heads, operand->width,
                        rope_eps_of(tensor), scale, head_scales);
        else
            for (int i = 0; i < job->heads; i++)
                head_scales[i] = scale;
        rope_run_job(plan, operand);
    }
    job->head_scales = NULL;
}
