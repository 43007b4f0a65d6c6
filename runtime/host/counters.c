/* Finds an event that works for each counter, and packs the events into passes. */
#include "host/counters.h"

#include "base/memory.h"
#include "base/text.h"
#include "host/events.h"
#include "host/known_loops.h"
#include "host/plausible.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const counter_names[COUNTER_COUNT] = {
    "cycles",        "instructions",     "l1d_misses",  "llc_misses",
    "branch_misses", "context_switches", "page_faults",
};

enum { MAX_EVENT_NAMES = 4 };

/* In order of preference. Some CPUs have no presets, and Linux's generic events stand in. */
static const char *const event_names[COUNTER_COUNT][MAX_EVENT_NAMES] = {
    [COUNTER_CYCLES] = {"PAPI_TOT_CYC", "perf::CYCLES"},
    [COUNTER_INSTRUCTIONS] = {"PAPI_TOT_INS", "perf::INSTRUCTIONS"},
    [COUNTER_L1D_MISSES] = {"PAPI_L1_DCM", "perf::L1-DCACHE-LOAD-MISSES"},
    /* Not perf::CACHE-MISSES, which means level 2 on Zen and level 1 on Arm. */
    [COUNTER_LLC_MISSES] = {"PAPI_L3_TCM", "perf::LLC-LOAD-MISSES",
                            "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR",
                            "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT"},
    [COUNTER_BRANCH_MISSES] = {"PAPI_BR_MSP", "perf::BRANCH-MISSES"},
    /* Switches happen in the kernel: in PAPI's default user domain they always read 0. */
    [COUNTER_CONTEXT_SWITCHES] = {"perf::CONTEXT-SWITCHES:u=1:k=1"},
    [COUNTER_PAGE_FAULTS] = {"perf::PAGE-FAULTS"},
};

static const struct {
    const char *reason, *advice;
} explanations[EVENTS_OK] = {
    [EVENTS_ABSENT] = {"not offered by this CPU, hypervisor or PAPI",
                       "use bare metal or a guest with a virtual PMU, and a current PAPI"},
    [EVENTS_DENIED] = {"permission denied",
                       "set kernel.perf_event_paranoid to 1, or give a container CAP_PERFMON"},
    [EVENTS_IMPLAUSIBLE] = {"miscounted a known loop",
                            "stop other profilers, and compare with `perf stat`"},
};

typedef struct {
    event_set set;
    int count;
    counter_id ids[COUNTER_COUNT];
    const char *names[COUNTER_COUNT];
} pass;

struct counters {
    pass passes[COUNTER_COUNT];
    counters_status status;
};

static events_outcome check_member(const pass *trial, int member) {
    const counter_id id = trial->ids[member];
    long long values[COUNTER_COUNT];
    const events_outcome outcome = event_set_count(trial->set, known_loops[id].run, NULL, values);
    if (outcome != EVENTS_OK)
        return outcome;
    const bool sound = count_is_plausible(id, (double)values[member], known_loops[id].expected);
    return sound ? EVENTS_OK : EVENTS_IMPLAUSIBLE;
}

/* Adds an event to a pass if it counts truly there. A set that needs more registers than are free
 * can be accepted and then never scheduled, so being accepted is not enough. */
static events_outcome join(pass *joined, counter_id id, const char *name) {
    pass trial = *joined;
    trial.ids[trial.count] = id;
    trial.names[trial.count++] = name;
    events_outcome outcome = event_set_open(&trial.set, trial.names, trial.count);
    if (outcome != EVENTS_OK)
        return outcome;
    outcome = check_member(&trial, trial.count - 1);
    if (outcome != EVENTS_OK) {
        event_set_close(trial.set);
        return outcome;
    }
    if (joined->count)
        event_set_close(joined->set);
    *joined = trial;
    return EVENTS_OK;
}

/* Puts an event that works alone into the first pass with room for it, or into a new one. */
static void place(counters *opened, const pass *alone) {
    for (int i = 0; i < opened->status.passes; i++)
        if (join(&opened->passes[i], alone->ids[0], alone->names[0]) == EVENTS_OK) {
            event_set_close(alone->set);
            return;
        }
    opened->passes[opened->status.passes++] = *alone;
}

static events_outcome add_counter(counters *opened, counter_id id) {
    events_outcome best = EVENTS_ABSENT;
    for (int i = 0; i < MAX_EVENT_NAMES && event_names[id][i]; i++) {
        pass alone = {0};
        const events_outcome outcome = join(&alone, id, event_names[id][i]);
        if (outcome == EVENTS_OK) {
            place(opened, &alone);
            opened->status.available[id] = true;
            snprintf(opened->status.event[id], sizeof opened->status.event[id], "%s",
                     event_names[id][i]);
            return EVENTS_OK;
        }
        if (outcome > best)
            best = outcome;
    }
    return best;
}

static void add_clause(char *text, size_t size, const char *clause) {
    const size_t used = strlen(text);
    snprintf(text + used, size - used, "%s%s", used ? "; " : "", clause);
}

static void explain(counters_status *status, const events_outcome outcomes[COUNTER_COUNT]) {
    for (events_outcome fault = 0; fault < EVENTS_OK; fault++) {
        const char *affected[COUNTER_COUNT];
        for (int id = 0; id < COUNTER_COUNT; id++)
            affected[id] = outcomes[id] == fault ? counter_names[id] : NULL;
        char *names = text_join(affected, COUNTER_COUNT);
        if (*names) {
            char *clause = text_format("%s: %s", names, explanations[fault].reason);
            add_clause(status->reason, sizeof status->reason, clause);
            add_clause(status->advice, sizeof status->advice, explanations[fault].advice);
            free(clause);
        }
        free(names);
    }
}

static void explain_disabled(counters_status *status, const char *cause) {
    snprintf(status->reason, sizeof status->reason, "PAPI counts nothing here: %s", cause);
    text_flatten(status->reason);
    snprintf(status->advice, sizeof status->advice,
             "if PAPI does not know this CPU, build with a newer one, such as conda-forge's; "
             "if it lacks permission, %s",
             explanations[EVENTS_DENIED].advice);
}

counters *counters_open(void) {
    counters *opened = memory_zeroed(1, sizeof *opened);
    events_library(opened->status.library, sizeof opened->status.library);
    const char *cause = events_start();
    if (cause) {
        explain_disabled(&opened->status, cause);
        return opened;
    }
    events_outcome outcomes[COUNTER_COUNT];
    for (counter_id id = 0; id < COUNTER_COUNT; id++)
        outcomes[id] = add_counter(opened, id);
    explain(&opened->status, outcomes);
    return opened;
}

void counters_close(counters *opened) {
    if (!opened)
        return;
    for (int i = 0; i < opened->status.passes; i++)
        event_set_close(opened->passes[i].set);
    events_stop();
    free(opened);
}

void counters_measure(counters *opened, void (*work)(void *), void *context,
                      double counts[COUNTER_COUNT]) {
    for (int id = 0; id < COUNTER_COUNT; id++)
        counts[id] = NAN;
    for (int i = 0; i < opened->status.passes; i++) {
        const pass *each = &opened->passes[i];
        long long values[COUNTER_COUNT];
        if (event_set_count(each->set, work, context, values) == EVENTS_OK)
            for (int member = 0; member < each->count; member++)
                counts[each->ids[member]] = (double)values[member];
    }
    discard_implausible(counts);
}

counters_status counters_describe(const counters *opened) { return opened->status; }
