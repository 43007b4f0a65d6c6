/* Draws a call of attention at random, between guard pages. */
#pragma once

#include "ops/attention/problem.h"
#include "ops/attention/reference.h"

typedef struct {
    attention_call call;        /* without scratch, and with no values in its tensors yet */
    rope_attention_spec stated; /* the call's spec, with some defaults left out */
    rope_spec rotation_spec;    /* the rest is what the call points to */
    reference rotation;
    rope_plan rotation_plan;
    double frequencies[ROPE_MAX_PAIRS], divisors[ROPE_MAX_PAIRS];
} drawn_call;

/* Its spec, its counts, and where its tensors lie. */
void draw_shapes(const trial *one, drawn_call *drawn);

/* Then masks, sinks, slopes, norms and rotations. False if the trial has failed. */
bool draw_options(const trial *one, drawn_call *drawn);
