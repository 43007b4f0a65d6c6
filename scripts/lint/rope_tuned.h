/* Stands in for a tuned header while clang-tidy checks a program that includes one. */
#pragma once

#include "attention/init.h"
#include "front/init.h"

#define ROPE_MODEL_NAME "model"
#define ROPE_MODEL_SPECS 1
#define ROPE_MODEL_LAYERS 1
#define ROPE_TUNED_CPU "cpu"
#define ROPE_TUNED_MICROARCHITECTURE "microarchitecture"
#define ROPE_TUNED_COMPILER "compiler"
#define ROPE_TUNED_TEMPLATES "digest"
#define ROPE_THREADS 1
#define ROPE_THREADS_PAY_FROM 0

rope_spec rope_model_spec(int index);
int rope_layer_spec(int layer);
rope_attention_spec rope_model_attention(int layer);
rope_status rope_self_test(void);
