#include "cli/summary.h"

#include "base/progress.h"
#include "base/text.h"
#include "tune/candidate_set.h"

#include <math.h>
#include <string.h>

#define DRIFTING 0.1

const char *summary_time(double ns) {
    static char text[32];
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int unit = 0;
    for (; ns >= 999.5 && unit < 3; unit++)
        ns /= 1000;
    const int decimals = (ns < 99.95) + (ns < 9.995); /* three digits in all */
    snprintf(text, sizeof text, "%.*f %s", decimals, ns, units[unit]);
    return text;
}

static void print_case(const json *record, const json *timed) {
    const json *winner = candidate_named(record, json_text_at(timed, "winner"));
    const double ns = estimate_at(timed, "header_ns").median;
    const double speedup = estimate_at(timed, "plain_speedup").median;
    AUTO_FREE char *label = problem_label(record, 1);
    char plain[16] = "-";
    if (isfinite(speedup))
        snprintf(plain, sizeof plain, "%.2f", speedup);
    printf("%-16s %6d %8s %5.0f %8.2f %8s %7.1e  %s", label, json_int_at(timed, "size"),
           summary_time(ns), json_number_at(timed, "bytes") / ns,
           estimate_at(timed, "floor_ratio").median, plain, json_number_at(winner, "error"),
           strstr(json_text_at(winner, "name"), candidate_target(winner)));
    const int ties = json_length(json_get(timed, "ties"));
    if (ties)
        printf(" (%d tie%s)", ties, ties > 1 ? "s" : "");
    putchar('\n');
}

/* A new string. Problems with the same heading share a table. */
static char *heading_of(const json *result, const json *record) {
    const json *cores = result_cores(result, json_int_at(record, "core_kind"));
    const json *cc = json_at(json_get(result, "compilers"), json_int_at(record, "compiler"));
    char *heading = text_format("%s, ", json_text_at(json_get(record, "key"), "op"));
    AUTO_FREE char *shape = shape_label(result, record);
    if (json_length(json_get(json_get(result, "model"), "specs")) > 1)
        text_append(&heading, "spec %d, ", json_int_at(record, "spec"));
    text_append(&heading, "%s, %s", shape, json_text_at(cc, "family"));
    if (json_length(json_get(result, "other_core_kinds")))
        text_append(&heading, ", %s cores", json_text_at(cores, "core_kind"));
    return heading;
}

void summary_print(const json *result) {
    const json *problems = json_get(result, "problems"), *machine = json_get(result, "host");
    printf("%s on %s (%s), %.0f s\n", json_text_at(json_get(result, "model"), "name"),
           json_text_at(machine, "cpu"),
           json_text_at(machine,
                        json_get(machine, "microarchitecture") ? "microarchitecture" : "arch"),
           json_number_at(result, "seconds"));
    AUTO_FREE char *last = NULL;
    FOR_EACH_ITEM (record, problems) {
        char *heading = heading_of(result, record);
        if (!last || strcmp(heading, last) != 0)
            printf("\n%s\n%23s %8s %5s %8s %8s %7s  %s\n", heading, json_text_at(record, "unit"),
                   "time", "GB/s", "vs floor", "speed-up", "error", "winner");
        free(last);
        last = heading;
        FOR_EACH_ITEM (timed, json_get(record, "cases"))
            print_case(record, timed);
    }
}

static void warn_of_candidates(const json *problems) {
    int counts[COUNT_OF(outcome_names)] = {0}, total = 0;
    FOR_EACH_ITEM (record, problems)
        FOR_EACH_ITEM (one, json_get(record, "candidates")) {
            counts[text_index(json_text_at(one, "outcome"), outcome_names, COUNT_OF(counts))]++;
            total++;
        }
    fprintf(stderr, "%d of %d candidates passed", counts[OUTCOME_PASSED], total);
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] && i != OUTCOME_PASSED)
            fprintf(stderr, "; %s: %d", outcome_names[i], counts[i]);
    fputc('\n', stderr);
}

static void warn_of_conditions(const json *problems) {
    int total = 0, noisy = 0, slower = 0, unpinned = 0, cut_short = 0;
    double drift = 0, cpu_share = 1;
    FOR_EACH_ITEM (record, problems) {
        const json *list = json_get(record, "cases");
        for (int j = 0; j < json_length(list); j++, total++) {
            const json *timed_case = json_at(list, j);
            const json *winner = candidate_named(record, json_text_at(timed_case, "winner"));
            const json *searched = json_at(json_get(winner, "timings"), j);
            slower += estimate_at(timed_case, "floor_ratio").median >
                      2 * json_number_at(searched, "floor_ratio");
            cut_short += !json_true(json_get(timed_case, "searched"));
            noisy += json_true(json_get(timed_case, "noisy"));
            unpinned += !json_true(json_get(timed_case, "pinned"));
            drift = fmax(drift, fabs(json_number_at(timed_case, "drift")));
            cpu_share = fmin(cpu_share, json_number_at(timed_case, "cpu_share"));
        }
    }
    if (cut_short)
        progress_note("note: in %d of %d tuning cases most candidates were not tried; a larger "
                      "--budget may find faster ones",
                      cut_short, total);
    if (noisy)
        progress_note(
            "note: %d of %d tuning cases were noisy (the timer had as little as %.0f%% "
            "of its core); a quieter machine or a larger --budget may find better winners",
            noisy, total, 100 * cpu_share);
    if (slower)
        progress_note("note: %d winners took over twice as long in the finished header as in the "
                      "search; try another compiler",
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
    const json *counting = json_get(result, "counters");
    warn_of_candidates(json_get(result, "problems"));
    FOR_EACH_ITEM (cc, json_get(result, "compilers"))
        FOR_EACH_ITEM (target, json_get(cc, "targets"))
            if (text_among(json_text_at(target, "status"), "failed too_old"))
                progress_note("note: %s was left out: %s", json_text_at(target, "name"),
                              json_text_at(target, "reason"));
    warn_of_conditions(json_get(result, "problems"));
    if (json_get(counting, "reason"))
        progress_note("note: %s; %s", json_text_at(counting, "reason"),
                      json_text_at(counting, "advice"));
    FOR_EACH_ITEM (kind, json_get(result, "other_core_kinds")) {
        const json *own = json_get(kind, "counters");
        if (json_get(own, "reason") &&
            !json_text_is(counting, "reason", json_text_at(own, "reason")))
            progress_note("note: on %s cores, %s; %s", json_text_at(kind, "core_kind"),
                          json_text_at(own, "reason"), json_text_at(own, "advice"));
    }
}
