/* The fields of rope_spec that describe a model, as data for flags, records and messages. */
#pragma once

#include "model/model.h"

typedef enum {
    SPEC_LAYOUT,
    SPEC_SCHEME,
    SPEC_INT,
    SPEC_SWITCH,
    SPEC_NUMBER,
    SPEC_SECTION,
    SPEC_AXES, /* no flag sets it */
    SPEC_LIST
} spec_field_kind;

/* Bit s of a set of uses stands for rope_scheme s, and this bit for ALiBi. */
#define USE_ALIBI (1U << (ROPE_SCALING_CUSTOM + 1))

typedef struct {
    const char *name; /* in C; with dashes, also its flag */
    size_t offset;    /* in rope_spec */
    spec_field_kind kind;
    unsigned uses;
    double low, high;   /* what its flag accepts */
    size_t list_offset; /* of a list's storage in model_rope */
} spec_field;

extern const spec_field spec_fields[]; /* ends with a zeroed row */

/* Whether the field has any effect on this spec. */
bool spec_uses(const rope_spec *spec, const spec_field *which);

bool spec_in_scaling(const spec_field *which); /* is it a member of rope_scaling? */
void *spec_member(const rope_spec *spec, const spec_field *which);
pair_list *spec_list(model_rope *rope, const spec_field *which);

/* The field's value, or NULL if it is zeroed or has no effect. */
json *spec_value(const rope_spec *spec, const spec_field *which);

/* The key, flag or default that set it. */
const char *spec_source(const model_rope *rope, const spec_field *which);

bool spec_scalars_equal(const rope_spec *a, const rope_spec *b);
