/* Progress on standard error: a bar on a terminal, and a line for each phase elsewhere. */
#pragma once

void progress_phase(int steps, const char *format, ...) __attribute__((format(printf, 2, 3)));
void progress_step(void);

/* Removes the bar, so that other text can follow. */
void progress_clear(void);

/* A line that stays. */
void progress_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
