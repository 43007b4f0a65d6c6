/* Times functions against each other. This is the one module that talks to Google Benchmark. */
#pragma once

typedef struct {
    void *context;
    void (*begin)(void *context); /* before each repetition, untimed */
    void (*step)(void *context);
    void (*end)(void *context);
    int repetitions;
    float *ns; /* gets a step's mean time in each repetition */
} timed_function;

/* The repetitions of all the functions are run in one random order, each for at least `seconds`. */
void timer_run(const timed_function *functions, int count, double seconds);
