#include "check/audit.h"

#include "base/memory.h"
#include "base/names.h"
#include "check/fills.h"
#include "lib/plan.h"

#include <stdio.h>

typedef struct {
    const header_api *header;
    const rope_kernel *kernels;
    size_t count;
    audit_request request;
    audit_report *report;
    int turn;
} audit;

/* Whether the next piece of work is this process's, and still worth doing. */
static bool my_turn(audit *a) {
    return a->turn++ % a->request.nth == a->request.ith && a->report->gate.verdict <= GATE_PASSED;
}

static void add(audit *a, const gate_report *one) {
    gate_report *total = &a->report->gate;
    total->compared += one->compared;
    if (one->verdict != GATE_PASSED)
        gate_reject(total, one->verdict, "%.80s: %.150s", a->report->current, one->detail);
}

/* Returns the digest. */
static uint64_t audit_subject(audit *a, subject who, gate_request request) {
    gate_report portable, report;
    gate_request slow = request;
    slow.spec.portable = 1;
    gate_run((subject){.header = a->header}, slow, &portable);
    gate_run_like(who, request, &portable, &report);
    add(a, &report);
    return report.digest;
}

static void audit_public(audit *a, rope_spec spec, rope_op family) {
    if (!my_turn(a))
        return;
    snprintf(a->report->current, sizeof a->report->current, "%s %s %s", op_names[family],
             dtype_names[spec.dtype], layout_names[spec.layout]);
    /* Sizes at which the header changes kernels. The gate cuts the largest down, and some
     * operations count fewer heads, so audit_kernel also runs each kernel by force. */
    const int64_t heads = spec.q_heads ? spec.q_heads + spec.kv_heads : 1;
    int sizes[ROPE_MAX_CHOICES + 2] = {1}, count = 1;
    for (const rope_kernel *k = a->kernels; k < a->kernels + a->count; k++)
        if (k->dtype == spec.dtype && k->layout == spec.layout && rope_family(k->op) == family &&
            k->min_rows > heads && count <= ROPE_MAX_CHOICES)
            sizes[count++] = (int)((k->min_rows + heads - 1) / heads);
    const gate_request request = {spec, family, true, a->request.seed, a->request.trials, sizes};
    a->report->public_digest += audit_subject(a, (subject){.header = a->header}, request);
}

static void audit_model_spec(audit *a, rope_spec spec) {
    const bool alibi = rope_is_alibi(&spec);
    for (int i = 0; i < 6; i += alibi ? 2 : 1) {
        spec.dtype = (rope_dtype)(ROPE_F32 + i / 2);
        spec.layout = (rope_layout)(i % 2);
        audit_public(a, spec, alibi ? ROPE_OP_ALIBI : ROPE_OP_ROTATE);
        if (!alibi)
            audit_public(a, spec, ROPE_OP_PROLOGUE);
    }
    if (alibi || !my_turn(a))
        return;
    snprintf(a->report->current, sizeof a->report->current, "table fills");
    gate_report chosen, portable;
    fills_check(a->header, &spec, &chosen);
    spec.portable = 1;
    fills_check(a->header, &spec, &portable);
    gate_require_bits(&chosen, &portable);
    add(a, &chosen);
    a->report->public_digest += chosen.digest;
}

/* A general kernel meets tails, slices, gains and several axes; a tuned one its own width. */
static const rope_spec general_specs[] = {
    {.head_dim = 254, .mrope_section = {43, 42, 42}, .mrope_interleaved = 1},
    {.head_dim = 45, .rotary_dim = 34, .rotary_offset = 6, .attention_factor = 1.25},
    {.head_dim = 6, .scaling = {.type = ROPE_SCALING_PROPORTIONAL, .turning_pairs = 1}},
    {.head_dim = 112}}; /* an end of eight pairs has a loop of its own */

static rope_spec kernel_spec(const rope_kernel *kernel, int variant) {
    rope_spec spec = general_specs[variant];
    if (kernel->pairs)
        spec = (rope_spec){
            .head_dim = 2 * kernel->distance,
            .scaling = {.type = ROPE_SCALING_PROPORTIONAL, .turning_pairs = kernel->pairs}};
    if (kernel->op == ROPE_OP_ALIBI)
        spec = (rope_spec){.alibi_max_bias = 8, .q_heads = 3 + variant};
    spec.dtype =
        kernel->dtype ? kernel->dtype : (rope_dtype)(ROPE_F32 + (variant + kernel->layout) % 3);
    spec.layout = kernel->layout;
    return spec;
}

static void audit_kernel(audit *a, const rope_kernel *kernel) {
    if (!my_turn(a))
        return;
    if (!kernel->target->supported()) {
        a->report->unsupported++;
        return;
    }
    snprintf(a->report->current, sizeof a->report->current, "%s", kernel->name);
    for (int variant = 0; variant < (kernel->pairs ? 1 : COUNT_OF(general_specs)); variant++) {
        gate_request request = {kernel_spec(kernel, variant), rope_family(kernel->op), false,
                                a->request.seed + variant,    a->request.trials,       NULL};
        audit_subject(a, (subject){.kernel = kernel}, request);
    }
    a->report->kernels++;
}

void audit_header(const header_api *header, audit_request request, audit_report *report) {
    audit a = {.header = header, .request = request, .report = report};
    a.kernels = header->kernel_list(&a.count);
    *report = (audit_report){0};
    for (int i = 0; i < header->model_specs; i++)
        audit_model_spec(&a, header->model_spec(i));
    for (size_t i = 0; i < a.count; i++)
        audit_kernel(&a, &a.kernels[i]);
    snprintf(report->current, sizeof report->current, "rope_self_test");
    if (my_turn(&a) && header->self_test() != ROPE_OK)
        gate_reject(&report->gate, GATE_WRONG, "rope_self_test failed");
    if (!report->gate.compared)
        gate_reject(&report->gate, GATE_WRONG, "nothing was compared");
    if (report->gate.verdict == GATE_NOT_RUN)
        report->gate.verdict = GATE_PASSED;
}
