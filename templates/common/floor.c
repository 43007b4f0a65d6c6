/* The memory floor: one in-place XOR pass, in the widest vectors of the compiler's target. */
#include <stddef.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
typedef uint16_t element __attribute__((may_alias));

/* Flips signs (and in f32 one low bit), so the data stays ordinary. `bytes` is even. */
void floor_xor(char *rows, ptrdiff_t count, ptrdiff_t bytes, ptrdiff_t stride) {
    for (; count > 0; count--, rows += stride) {
        vector *next = (vector *)rows;
        ptrdiff_t left = bytes / VECTOR_BYTES;
        for (; left >= 4; left -= 4, next += 4) {
            next[0] ^= 0x80008000;
            next[1] ^= 0x80008000;
            next[2] ^= 0x80008000;
            next[3] ^= 0x80008000;
        }
        for (; left > 0; left--)
            *next++ ^= 0x80008000;
        for (ptrdiff_t i = 0; i < bytes % VECTOR_BYTES / 2; i++)
            ((element *)next)[i] ^= 0x8000;
    }
}
