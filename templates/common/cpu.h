/* Tells which of the CPUs that were tuned this is. Only a header for several includes it. */
#pragma once

#include <string.h>

/* As /proc/cpuinfo gives them. On Arm: no vendor, the implementer and the part. */
typedef struct rope_cpu {
    char vendor[13];
    unsigned family, model;
} rope_cpu;

#if defined(__x86_64__) && defined(__GNUC__)
static inline void rope_read_cpu(rope_cpu *cpu) {
    unsigned a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
    memcpy(cpu->vendor, &b, 4), memcpy(cpu->vendor + 4, &d, 4), memcpy(cpu->vendor + 8, &c, 4);
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(1), "c"(0));
    const unsigned family = a >> 8 & 15;
    cpu->family = family == 15 ? family + (a >> 20 & 255) : family;
    cpu->model = (a >> 4 & 15) | (family >= 6 ? a >> 12 & 0xf0 : 0);
}
#elif defined(__aarch64__) && defined(__GNUC__) && defined(__linux__)
#include <sys/auxv.h>

static inline void rope_read_cpu(rope_cpu *cpu) {
    unsigned long id = 0;
    if (getauxval(AT_HWCAP) >> 11 & 1) /* HWCAP_CPUID: Linux answers for this register */
        __asm__ volatile("mrs %0, midr_el1" : "=r"(id));
    cpu->family = (unsigned)(id >> 24 & 255);
    cpu->model = (unsigned)(id >> 4 & 0xfff);
}
#else
static inline void rope_read_cpu(rope_cpu *cpu) { (void)cpu; }
#endif

/* This CPU's place among `count`, from 1, or 0. */
static inline int rope_find_cpu(const rope_cpu *cpus, int count) {
    rope_cpu here;
    memset(&here, 0, sizeof here);
    rope_read_cpu(&here);
    while (count && (cpus[count - 1].family != here.family || cpus[count - 1].model != here.model ||
                     strcmp(cpus[count - 1].vendor, here.vendor) != 0))
        count--;
    return count;
}
