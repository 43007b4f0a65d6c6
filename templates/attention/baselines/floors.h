/* Attention's two floors, as floors.c exports them. */
#pragma once

#include <stdint.h>

typedef struct {
    void (*read)(const char *k, int64_t k_bytes, const char *v, int64_t v_bytes);
    void (*multiply_add)(int64_t count); /* in f32, from registers */
} native_floors;
