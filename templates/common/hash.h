#pragma once

#include <stddef.h>
#include <stdint.h>

#define ROPE_HASH_START UINT64_C(0xcbf29ce484222325)

/* 64-bit FNV-1a. */
static inline uint64_t rope_hash(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}
