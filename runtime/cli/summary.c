#include "cli/summary.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "tune/field.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define CLEARLY_FASTER 1.1
#define DRIFTING 0.1

static const char *text_at(const json *map, const char *key) {
    return json_text(json_get(map, key));
}
static double number_at(const json *map, const char *key) {
    return json_number(json_get(map, key));
}
static double median_at(const json *map, const char *key) {
    return json_number(json_at(json_get(map, key), 0));
}

const char *summary_time(double ns) {
    static char text[32];
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int unit = 0;
    for (; ns >= 999.5 && unit < 3; unit++)
        ns /= 1000;
    snprintf(text, sizeof text, "%.*f %s", ns < 9.995 ? 2 : ns < 99.95 ? 1 : 0, ns, units[unit]);
    return text;
}

static const json *find_candidate(const json *posed, const char *name) {
    const json *list = json_get(posed, "candidates");
    int i = 0;
    while (i < json_length(list) && strcmp(text_at(json_at(list, i), "name"), name) != 0)
        i++;
    return json_at(list, i);
}

static void print_contest(const json *posed, const json *contest) {
    const json *winner = find_candidate(posed, text_at(contest, "winner"));
    const json *axes = json_get(winner, "axes");
    const double ns = median_at(contest, "header_ns"),
                 speedup = median_at(contest, "plain_speedup");
    const int ties = json_length(json_get(contest, "ties"));
    char plain[16] = "-", schedule[64];
    if (isfinite(speedup))
        snprintf(plain, sizeof plain, "%.2f", speedup);
    const int length = snprintf(schedule, sizeof schedule, "%s%s",
                                strcmp(text_at(axes, "width"), "any") ? "" : "any_",
                                strstr(text_at(winner, "name"), text_at(axes, "target")));
    if (ties)
        snprintf(schedule + length, sizeof schedule - length, " (%d tie%s)", ties,
                 ties > 1 ? "s" : "");
    printf("%-4s %-11s %6.0f %8s %5.0f %6.2f %6s %7.1e  %s\n", text_at(posed, "dtype"),
           number_at(posed, "pairs") > 0 ? text_at(posed, "layout") : "-",
           number_at(contest, "tokens"), summary_time(ns), number_at(contest, "bytes") / ns,
           median_at(contest, "floor_ratio"), plain, number_at(winner, "error"), schedule);
}

static bool same_numbers(const json *a, const json *b) {
    static const char *const keys[] = {"spec", "compiler", "core_kind"};
    bool same = a && b && strcmp(text_at(a, "op"), text_at(b, "op")) == 0;
    for (int i = 0; same && i < COUNT_OF(keys); i++)
        same = number_at(a, keys[i]) == number_at(b, keys[i]);
    return same;
}

static void print_heading(const json *result, const json *posed) {
    const int kind = (int)number_at(posed, "core_kind");
    const json *cores =
        kind ? json_at(json_get(result, "other_core_kinds"), kind - 1) : json_get(result, "host");
    const json *cc = json_at(json_get(result, "compilers"), (int)number_at(posed, "compiler"));
    printf("\n%s, %.0f+%.0f heads of %.0f, %s", text_at(posed, "op"), number_at(posed, "q_heads"),
           number_at(posed, "kv_heads"), number_at(posed, "head_dim"), text_at(cc, "family"));
    if (json_length(json_get(result, "other_core_kinds")))
        printf(", %s cores", text_at(cores, "core_kind"));
    printf("\n%-16s %6s %8s %5s %6s %6s %7s  %s\n", "", "tokens", "time", "GB/s", "/floor",
           "plain/", "error", "winner");
}

/* Times are compared through the floor of their own rounds, which takes out drift. */
static void advise_layout(const json *own, const json *other) {
    const json *contests = json_get(own, "contests");
    double gain = 1;
    for (int i = 0; i < json_length(contests); i++) {
        const json *mine = json_get(json_at(contests, i), "floor_ratio");
        const json *theirs = json_get(json_at(json_get(other, "contests"), i), "floor_ratio");
        if (json_number(json_at(theirs, 1)) > json_number(json_at(mine, 2)))
            return; /* clearly slower at this size */
        gain *= pow(json_number(json_at(mine, 0)) / json_number(json_at(theirs, 0)),
                    1.0 / json_length(contests));
    }
    if (gain >= CLEARLY_FASTER)
        printf("\n%s in %s is %.2f times as fast here with the %s layout; rope_convert_layout\n"
               "permutes the model's Q and K weights to it.\n",
               text_at(own, "op"), text_at(own, "dtype"), gain, text_at(other, "layout"));
}

void summary_print(const json *result) {
    const json *problems = json_get(result, "problems"), *machine = json_get(result, "host");
    const json *rope = json_get(result, "model");
    printf("%s on %s (%s), %.0f s\n", text_at(rope, "name"), text_at(machine, "cpu"),
           text_at(machine, json_get(machine, "microarchitecture") ? "microarchitecture" : "arch"),
           number_at(result, "seconds"));
    for (int i = 0; i < json_length(problems); i++) {
        const json *posed = json_at(problems, i), *contests = json_get(posed, "contests");
        if (!same_numbers(posed, json_at(problems, i - 1)))
            print_heading(result, posed);
        for (int j = 0; j < json_length(contests); j++)
            print_contest(posed, json_at(contests, j));
    }
    for (int i = 1; i < json_length(problems); i++) { /* half-split comes just before interleaved */
        const json *half = json_at(problems, i - 1), *woven = json_at(problems, i);
        const json *spec = json_at(json_get(rope, "specs"), (int)number_at(half, "spec"));
        const bool is_woven = strcmp(text_at(spec, "layout"), "interleaved") == 0;
        if (same_numbers(half, woven) &&
            strcmp(text_at(half, "dtype"), text_at(woven, "dtype")) == 0)
            advise_layout(is_woven ? woven : half, is_woven ? half : woven);
    }
}

static void warn_of_candidates(const json *problems) {
    int counts[COUNT_OF(outcome_names)] = {0}, total = 0;
    for (int i = 0; i < json_length(problems); i++) {
        const json *list = json_get(json_at(problems, i), "candidates");
        for (int j = 0; j < json_length(list); j++, total++)
            counts[text_index(text_at(json_at(list, j), "outcome"), outcome_names,
                              COUNT_OF(outcome_names))]++;
    }
    fprintf(stderr, "%d of %d candidates passed", counts[OUTCOME_PASSED], total);
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] && i != OUTCOME_PASSED)
            fprintf(stderr, "; %s: %d", outcome_names[i], counts[i]);
    fputc('\n', stderr);
}

static void warn_of_conditions(const json *problems) {
    int total = 0, noisy = 0, unpinned = 0;
    double drift = 0, cpu_share = 1;
    for (int i = 0; i < json_length(problems); i++) {
        const json *list = json_get(json_at(problems, i), "contests");
        for (int j = 0; j < json_length(list); j++, total++) {
            const json *contest = json_at(list, j);
            noisy += json_true(json_get(contest, "noisy"));
            unpinned += !json_true(json_get(contest, "pinned"));
            drift = fmax(drift, fabs(number_at(contest, "drift")));
            cpu_share = fmin(cpu_share, number_at(contest, "cpu_share"));
        }
    }
    if (noisy)
        progress_note(
            "note: %d of %d contests were noisy (the timer had as little as %.0f%% of its core); "
            "a quieter machine or a larger --budget may find better winners",
            noisy, total, 100 * cpu_share);
    if (drift > DRIFTING)
        progress_note(
            "note: the machine's speed drifted by up to %.0f%%; ratios are paired, but times vary",
            100 * drift);
    if (unpinned)
        progress_note(
            "note: threads could not be pinned, so they were timed wherever the OS put them");
}

void summary_warn(const json *result) {
    const json *compilers = json_get(result, "compilers"), *counting = json_get(result, "counters");
    warn_of_candidates(json_get(result, "problems"));
    for (int i = 0; i < json_length(compilers); i++) {
        const json *targets = json_get(json_at(compilers, i), "targets");
        for (int j = 0; j < json_length(targets); j++) {
            const json *one = json_at(targets, j);
            if (!strcmp(text_at(one, "status"), "failed") ||
                !strcmp(text_at(one, "status"), "too_old"))
                progress_note("note: %s was left out: %s", text_at(one, "name"),
                              text_at(one, "reason"));
        }
    }
    warn_of_conditions(json_get(result, "problems"));
    if (json_get(counting, "reason"))
        progress_note("note: %s; %s", text_at(counting, "reason"), text_at(counting, "advice"));
}
