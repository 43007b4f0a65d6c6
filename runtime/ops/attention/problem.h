/* A problem of attention, and how a subject is called on it. */
#pragma once

#include "attention/plan.h"
#include "attention/probe.h"
#include "check/gate.h"
#include "front/apply.h"

typedef struct {
    rope_attention_spec spec; /* with its defaults spelled out; zeroed: each trial draws one */
    int tokens;               /* of a timed call; trials stay on its side of ROPE_FEW_ROWS */
    bool v_is_k;              /* MLA */
    bool unrotated;
    rope_spec rotation; /* of a timed call with unrotated keys */
} attention_problem;

/* ROPE_DECODE, ROPE_BATCH or ROPE_PREFILL. */
static inline int attention_kind_of(int tokens) {
    return tokens == 1 ? ROPE_DECODE : tokens <= ROPE_BATCH_TOKENS ? ROPE_BATCH : ROPE_PREFILL;
}

/* A header's calls; for a lone kernel, those of the runtime's copy that take a plan. */
const attention_calls *attention_calls_of(subject who);
rope_status attention_init(subject who, rope_attention_plan *plan, const rope_attention_spec *spec);

/* The subject for rotation_init, to make a plan that goes with this one's. For a lone kernel, it is
 * good until the next call, and has a table if that kernel would read one. */
subject attention_rotator(subject who);

/* Trials whose details are an attention_problem: of valid calls, and of refused ones. */
void attention_run_trial(const trial *one);
void attention_check_refusals(const trial *one);
