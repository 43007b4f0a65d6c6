#include "base/text.h"
#include "cli/summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LETTERS = 26 };

/* Text from a file, made safe for a terminal. */
static void put(const char *before, const char *text) {
    char shown[1024];
    text_copy_valid(shown, sizeof shown, text);
    if (*shown)
        printf("%s%s", before, shown);
}

/* A to Z, then A1 to Z1 and so on, in a static buffer. */
static const char *letter(int index) {
    static char text[16];
    snprintf(text, sizeof text, "%c%.0d", 'A' + index % LETTERS, index / LETTERS);
    return text;
}

static void print_setup(const setup *on) {
    const json *machine = on->host;
    printf("%s", on->label);
    put(": ", on->file);
    put("\n    ", json_text_at(machine, "arch"));
    put(", ", json_text_at(machine, "cpu"));
    FOR_EACH_MEMBER (cache, json_get(machine, "caches"))
        if (cache.value) {
            put(", ", cache.key);
            printf(" %.0f KiB", json_number(cache.value) / 1024);
        }
    put(", governor ", json_text_at(machine, "governor"));
    put(", hypervisor ", json_text_at(machine, "virtualisation"));
    put("\n    ", json_text_at(on->result, "date"));
    put(", ", json_text_at(json_get(on->result, "model"), "name"));
    put(", ", json_text_at(on->compiler, "version"));
    putchar('\n');
}

#define FIGURES " %8s  %14s %6s %8s"
#define FIGURE_HEADINGS "time", "cycles/element", "GB/s", "vs floor"

static void print_figures(const entry *one) {
    const double ns = estimate_at(one->timed_case, "header_ns").median, cycles = entry_cycles(one);
    char counted[32] = "-";
    if (isfinite(cycles))
        snprintf(counted, sizeof counted, "%.3f", cycles);
    printf(" %8s%c %14s %6.1f %8.2f", summary_time(ns),
           json_true(json_get(one->timed_case, "noisy")) ? '!' : ' ', counted,
           json_number_at(one->timed_case, "bytes") / ns,
           estimate_at(one->timed_case, "floor_ratio").median);
}

static void print_alone(const comparison *among) {
    for (const comparison_row *row = among->rows; row < among->rows + among->count; row++) {
        if (row == among->rows || strcmp(row->label, row[-1].label) != 0)
            printf("\n%s\n%8s" FIGURES "  winner\n", row->label, row->unit, FIGURE_HEADINGS);
        printf("%8d", row->size);
        print_figures(row->entries);
        put("  ", json_text_at(row->entries->winner, "name"));
        const int ties = json_length(json_get(row->entries->timed_case, "ties"));
        if (ties)
            printf(" (%d within the noise)", ties);
        putchar('\n');
    }
}

static void print_row(const comparison_row *row, int setup_count, int width) {
    printf("\n%s, %d", row->label, row->size);
    printf(" %.*s", (int)strlen(row->unit) - (row->size == 1), row->unit); /* "1 token" */
    if (row->count < setup_count)
        printf(" (timed on %d of the %d machines)", row->count, setup_count);
    printf("\n  %-*s" FIGURES " %7s %6s", width, "", FIGURE_HEADINGS, "vs best", "winner");
    for (int i = 0; i < row->winner_count; i++)
        printf(" %8s", letter(i));
    for (const entry *one = row->entries; one < row->entries + row->count; one++) {
        printf("\n  %-*s", width, one->on->label);
        print_figures(one);
        printf(" %7s %6s", entry_against_fastest(row, one).text, letter(one->winner_index));
        for (int i = 0; i < row->winner_count; i++)
            printf(" %8s", entry_loss(one, row->winners[i]).text);
    }
    for (int i = 0; i < row->winner_count; i++) {
        printf("\n  %s", letter(i));
        put(": ", json_text_at(row->winners[i], "name"));
    }
    putchar('\n');
}

static void print_together(const comparison *among) {
    const setup *setups = among->set->setups;
    const int count = among->set->setup_count;
    int width = 0, shown = 0;
    for (int i = 0; i < count; i++)
        width = (int)fmax(width, (double)strlen(setups[i].label));
    for (const comparison_row *row = among->rows; row < among->rows + among->count; row++)
        if (comparison_shows(among, row)) {
            print_row(row, count, width);
            shown++;
        }
    if (!shown) {
        puts("\nNo two of these timed the same problem at the same size.");
        return;
    }
    if (isfinite(comparison_overall(among, setups))) {
        puts("\ntime over the best, as a geometric mean of what every machine timed");
        for (int i = 0; i < count; i++)
            printf("  %-*s %6.2f\n", width, setups[i].label, comparison_overall(among, &setups[i]));
    }
    puts("\nA, B, ...: what a machine loses by running that winner. =: its own. ~: within the "
         "noise.\n"
         "no ISA: it cannot run there. untimed, rejected: it was not timed, or failed, there.");
}

static bool any_noisy(const comparison *among) {
    bool noisy = false;
    for (const comparison_row *row = among->rows; row < among->rows + among->count; row++)
        for (int i = 0; i < row->count && comparison_shows(among, row); i++)
            noisy |= json_true(json_get(row->entries[i].timed_case, "noisy"));
    return noisy;
}

void table_print(const comparison *among) {
    for (int i = 0; i < among->set->setup_count; i++)
        print_setup(&among->set->setups[i]);
    if (among->set->setup_count == 1)
        print_alone(among);
    else
        print_together(among);
    if (any_noisy(among))
        puts("!: the machine was busy or noisy at the time.");
    AUTO_JSON json *notes = comparison_notes(among);
    for (int i = 0; i < json_length(notes); i++)
        printf("%s%s\n", i ? "" : "\n", json_text(json_at(notes, i)));
}
