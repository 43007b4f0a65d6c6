/* A problem of the rotation, and how a subject is called on it. */
#pragma once

#include "check/gate.h"
#include "rotation/job.h"
#include "rotation/probe.h"

typedef struct {
    rope_spec spec; /* as rotation_runnable gives it */
    rope_call_kind kind;
    bool shared_key; /* MLA: K is one row that holds just the rotated slice */
    bool mixed;      /* the subject has kernels of every kind, so one call may need two */
} rotation_problem;

/* A spec with its defaults spelled out, and a length for the schemes that need one. */
rope_spec rotation_runnable(const rope_spec *spec);

/* A header's calls; for a lone kernel, those of the runtime's copy that take a plan. */
const rotation_calls *rotation_calls_of(subject who);

size_t rotation_table_bytes(subject who, const rope_spec *spec);
rope_status rotation_init(subject who, rope_plan *plan, const rope_spec *spec, void *table);

/* Trials whose details are a rotation_problem: of rope_apply, and of the header's other calls. */
void rotation_run_trial(const trial *one);
void rotation_check_fill(const trial *one);
void rotation_check_sinusoid(const trial *one);
void rotation_check_permutation(const trial *one);
void rotation_check_refusal(const trial *one);

/* The largest error of the header's f32 cosines and sines at the 16 positions up to this one. */
double rotation_angle_error(const header_api *header, const void *problem, int32_t position);
