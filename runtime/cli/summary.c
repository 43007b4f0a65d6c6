#include "cli/summary.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "results/reader.h"
#include "tune/field.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define CLEARLY_FASTER 1.1
#define DRIFTING 0.1

const char *summary_time(double ns) {
    static char text[32];
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int unit = 0;
    for (; ns >= 999.5 && unit < 3; unit++)
        ns /= 1000;
    snprintf(text, sizeof text, "%.*f %s", ns < 9.995 ? 2 : ns < 99.95 ? 1 : 0, ns, units[unit]);
    return text;
}

static void print_contest(const json *posed, const json *contest) {
    const json *winner = candidate_named(posed, json_text_at(contest, "winner"));
    const json *axes = json_get(winner, "axes");
    const double ns = estimate_at(contest, "header_ns", MEDIAN),
                 speedup = estimate_at(contest, "plain_speedup", MEDIAN);
    const int ties = json_length(json_get(contest, "ties"));
    char plain[16] = "-", schedule[64];
    if (isfinite(speedup))
        snprintf(plain, sizeof plain, "%.2f", speedup);
    const int length = snprintf(schedule, sizeof schedule, "%s%s",
                                strcmp(json_text_at(axes, "width"), "any") ? "" : "any_",
                                strstr(json_text_at(winner, "name"), json_text_at(axes, "target")));
    if (ties)
        snprintf(schedule + length, sizeof schedule - length, " (%d tie%s)", ties,
                 ties > 1 ? "s" : "");
    printf("%-4s %-11s %6.0f %8s %5.0f %6.2f %6s %7.1e  %s\n", json_text_at(posed, "dtype"),
           json_number_at(posed, "pairs") > 0 ? json_text_at(posed, "layout") : "-",
           json_number_at(contest, "tokens"), summary_time(ns),
           json_number_at(contest, "bytes") / ns, estimate_at(contest, "floor_ratio", MEDIAN),
           plain, json_number_at(winner, "error"), schedule);
}

static bool same_numbers(const json *a, const json *b) {
    static const char *const keys[] = {"spec", "compiler", "core_kind"};
    bool same = a && b && strcmp(json_text_at(a, "op"), json_text_at(b, "op")) == 0;
    for (int i = 0; same && i < COUNT_OF(keys); i++)
        same = json_number_at(a, keys[i]) == json_number_at(b, keys[i]);
    return same;
}

static void print_heading(const json *result, const json *posed) {
    const int kind = (int)json_number_at(posed, "core_kind");
    const json *cores =
        kind ? json_at(json_get(result, "other_core_kinds"), kind - 1) : json_get(result, "host");
    const json *cc = json_at(json_get(result, "compilers"), (int)json_number_at(posed, "compiler"));
    const int width = json_int_at(posed, "head_dim"), turning = 2 * json_int_at(posed, "pairs");
    printf("\n%s, ", json_text_at(posed, "op"));
    if (json_length(json_get(json_get(result, "model"), "specs")) > 1)
        printf("spec %d, ", json_int_at(posed, "spec"));
    if (turning)
        printf("%d+%d heads of %d", json_int_at(posed, "q_heads"), json_int_at(posed, "kv_heads"),
               width);
    else
        printf("%d heads with %d keys", json_int_at(posed, "q_heads"), width);
    if (turning && turning < width)
        printf(" (%d turn)", turning);
    printf(", %s", json_text_at(cc, "family"));
    if (json_length(json_get(result, "other_core_kinds")))
        printf(", %s cores", json_text_at(cores, "core_kind"));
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
               json_text_at(own, "op"), json_text_at(own, "dtype"), gain,
               json_text_at(other, "layout"));
}

void summary_print(const json *result) {
    const json *problems = json_get(result, "problems"), *machine = json_get(result, "host");
    const json *rope = json_get(result, "model");
    printf("%s on %s (%s), %.0f s\n", json_text_at(rope, "name"), json_text_at(machine, "cpu"),
           json_text_at(machine,
                        json_get(machine, "microarchitecture") ? "microarchitecture" : "arch"),
           json_number_at(result, "seconds"));
    for (int i = 0; i < json_length(problems); i++) {
        const json *posed = json_at(problems, i), *contests = json_get(posed, "contests");
        if (!same_numbers(posed, json_at(problems, i - 1)))
            print_heading(result, posed);
        for (int j = 0; j < json_length(contests); j++)
            print_contest(posed, json_at(contests, j));
    }
    for (int i = 1; i < json_length(problems); i++) { /* half-split comes just before interleaved */
        const json *half = json_at(problems, i - 1), *woven = json_at(problems, i);
        const json *spec = json_at(json_get(rope, "specs"), (int)json_number_at(half, "spec"));
        const bool is_woven = strcmp(json_text_at(spec, "layout"), "interleaved") == 0;
        if (same_numbers(half, woven) &&
            strcmp(json_text_at(half, "dtype"), json_text_at(woven, "dtype")) == 0)
            advise_layout(is_woven ? woven : half, is_woven ? half : woven);
    }
}

static void warn_of_candidates(const json *problems) {
    int counts[COUNT_OF(outcome_names)] = {0}, total = 0, out_of_time = 0;
    for (int i = 0; i < json_length(problems); i++) {
        const json *list = json_get(json_at(problems, i), "candidates");
        for (int j = 0; j < json_length(list); j++, total++) {
            const json *one = json_at(list, j);
            const int index =
                text_index(json_text_at(one, "outcome"), outcome_names, COUNT_OF(outcome_names));
            counts[index]++;
            out_of_time += index == OUTCOME_SKIPPED && !json_get(one, "detail");
        }
    }
    fprintf(stderr, "%d of %d candidates passed", counts[OUTCOME_PASSED], total);
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] && i != OUTCOME_PASSED)
            fprintf(stderr, "; %s: %d", outcome_names[i], counts[i]);
    fputc('\n', stderr);
    if (out_of_time > total / 2)
        progress_note(
            "note: most candidates were not tried; a larger --budget may find faster ones");
}

static void warn_of_conditions(const json *problems) {
    int total = 0, noisy = 0, slower = 0, unpinned = 0;
    double drift = 0, cpu_share = 1;
    for (int i = 0; i < json_length(problems); i++) {
        const json *list = json_get(json_at(problems, i), "contests");
        for (int j = 0; j < json_length(list); j++, total++) {
            const json *contest = json_at(list, j);
            const json *winner =
                candidate_named(json_at(problems, i), json_text_at(contest, "winner"));
            const json *raced = json_at(json_get(winner, "timings"), j);
            slower += estimate_at(contest, "floor_ratio", MEDIAN) >
                      2 * json_number_at(raced, "floor_ratio");
            noisy += json_true(json_get(contest, "noisy"));
            unpinned += !json_true(json_get(contest, "pinned"));
            drift = fmax(drift, fabs(json_number_at(contest, "drift")));
            cpu_share = fmin(cpu_share, json_number_at(contest, "cpu_share"));
        }
    }
    if (noisy)
        progress_note(
            "note: %d of %d contests were noisy (the timer had as little as %.0f%% of its core); "
            "a quieter machine or a larger --budget may find better winners",
            noisy, total, 100 * cpu_share);
    if (slower)
        progress_note("note: %d winners took over twice as long in the finished header as in their "
                      "race; try another compiler",
                      slower);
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
            if (!strcmp(json_text_at(one, "status"), "failed") ||
                !strcmp(json_text_at(one, "status"), "too_old"))
                progress_note("note: %s was left out: %s", json_text_at(one, "name"),
                              json_text_at(one, "reason"));
        }
    }
    warn_of_conditions(json_get(result, "problems"));
    if (json_get(counting, "reason"))
        progress_note("note: %s; %s", json_text_at(counting, "reason"),
                      json_text_at(counting, "advice"));
    const json *kinds = json_get(result, "other_core_kinds");
    for (int i = 0; i < json_length(kinds); i++) {
        const json *kind = json_at(kinds, i), *own = json_get(kind, "counters");
        if (json_get(own, "reason") &&
            !json_text_is(counting, "reason", json_text_at(own, "reason")))
            progress_note("note: on %s cores, %s; %s", json_text_at(kind, "core_kind"),
                          json_text_at(own, "reason"), json_text_at(own, "advice"));
    }
}
