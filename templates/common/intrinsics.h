/* What the instruction sets' wrappers share. */
#pragma once

#include "exact.h"
#include "kernel.h"
#include "rows.h"

#if defined(__GNUC__)
#if defined(__OPTIMIZE__)
#define ROPE_INLINE static inline __attribute__((always_inline))
#else /* each inlined call would keep its own variables on the stack */
#define ROPE_INLINE static inline
#endif
/* On a cache line, so that its loops lie the same way wherever it is timed or used. */
#define ROPE_KERNEL static inline __attribute__((aligned(64)))
/* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its buffer */
#define ROPE_PREFETCH(address, write) __builtin_prefetch((const void *)(address), write)
/* NOLINTNEXTLINE(performance-no-int-to-ptr): likewise. This one spares the nearest cache */
#define ROPE_PREFETCH_FAR(address) __builtin_prefetch((const void *)(address), 0, 2)
#else
#define ROPE_INLINE static inline
#define ROPE_KERNEL static inline
#define ROPE_PREFETCH(address, write) ((void)(address))
#define ROPE_PREFETCH_FAR(address) ((void)(address))
#endif

/* Before a loop over a few vectors, which GCC would keep at -O2. Clang needs no telling. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
#define ROPE_UNROLL _Pragma("GCC unroll 4")
#else
#define ROPE_UNROLL
#endif

/* Before a loop of a few passes whose body is large. */
#if defined(__clang__)
#define ROPE_KEEP_LOOP _Pragma("nounroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define ROPE_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define ROPE_KEEP_LOOP
#endif

/* Hides a pointer's origin. Otherwise the compiler works out every address near it ahead of a loop,
 * and keeps them all on the stack. */
ROPE_INLINE float *rope_opaque(float *pointer) {
#if defined(__GNUC__)
    __asm__("" : "+r"(pointer));
#endif
    return pointer;
}

/* Stops the compiler from moving loads and stores past this point. */
#if defined(__GNUC__)
#define ROPE_MEMORY_BARRIER() __asm__ __volatile__("" ::: "memory")
#else
#define ROPE_MEMORY_BARRIER() ((void)0)
#endif

/* Asks for the line `bytes` past `row`, which may lie outside the buffer. */
#define ROPE_PREFETCH_READ(row, bytes) ROPE_PREFETCH((uintptr_t)(row) + (uintptr_t)(bytes), 0)
#define ROPE_PREFETCH_WRITE(row, bytes) ROPE_PREFETCH((uintptr_t)(row) + (uintptr_t)(bytes), 1)

/* Word `index` of a little-endian buffer that ends after an even number of `bytes`, zero beyond. */
static inline uint64_t rope_read_word(const void *buffer, int bytes, int index) {
    uint64_t word = 0;
    uint32_t four = 0;
    uint16_t two = 0;
    bytes -= 8 * index;
    if (bytes <= 0)
        return 0;
    const char *from = (const char *)buffer + 8 * (ptrdiff_t)index;
    if (bytes >= 8) {
        memcpy(&word, from, 8);
        return word;
    }
    if (bytes & 4)
        memcpy(&four, from, 4);
    if (bytes & 2)
        memcpy(&two, from + (bytes & 4), 2);
    return four | (uint64_t)two << 8 * (bytes & 4);
}

/* The reverse: writes as much of word `index` as lies within `bytes`. */
static inline void rope_write_word(void *buffer, int bytes, int index, uint64_t word) {
    bytes -= 8 * index;
    if (bytes <= 0)
        return;
    char *to = (char *)buffer + 8 * (ptrdiff_t)index;
    const uint32_t four = (uint32_t)word;
    const uint16_t two = (uint16_t)(word >> 8 * (bytes & 4));
    if (bytes >= 8) {
        memcpy(to, &word, 8);
        return;
    }
    if (bytes & 4)
        memcpy(to, &four, 4);
    if (bytes & 2)
        memcpy(to + (bytes & 4), &two, 2);
}
