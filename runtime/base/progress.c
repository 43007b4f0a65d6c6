#include "base/progress.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

static struct {
    char label[48];
    int steps, done;
    int drawn; /* columns */
    double started;
} bar;

static void draw(void) {
    if (!isatty(STDERR_FILENO))
        return;
    const int filled = bar.done < bar.steps ? BAR_WIDTH * bar.done / bar.steps : BAR_WIDTH;
    bar.drawn = fprintf(stderr, "\r%-44s [%-*.*s] %3.0f s", bar.label, BAR_WIDTH, filled,
                        "########################", clock_now() - bar.started);
}

void progress_phase(int steps, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bar.label, sizeof bar.label, format, arguments);
    va_end(arguments);
    bar.steps = steps;
    bar.done = 0;
    if (bar.started == 0)
        bar.started = clock_now();
    if (!isatty(STDERR_FILENO))
        fprintf(stderr, "%s\n", bar.label);
    draw();
}

void progress_step(void) {
    bar.done++;
    draw();
}

void progress_clear(void) {
    if (bar.drawn > 0)
        fprintf(stderr, "\r%*s\r", bar.drawn - 1, "");
    bar.drawn = 0;
}

void progress_note(const char *format, ...) {
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}
