/* Finds an event that works for each counter, and packs the events into passes. */
#include "host/counters.h"

#include "base/text.h"
#include "host/events.h"
#include "host/kernel_files.h"

#include <math.h>
#include <sched.h>
#include <string.h>

const char *const counter_names[COUNTER_COUNT] = {
    "cycles",        "instructions",     "l1d_misses",  "llc_misses",
    "branch_misses", "context_switches", "page_faults",
};

typedef struct {
    const event_source *source;
    const char *pmu; /* the core_pmu's name, so "" where all cores share one; NULL for any */
    const char *names[COUNTER_COUNT];
} event_list;

/* In order of preference, with the names of PAPI 7.2. */
static const event_list event_lists[] = {
    {&papi_events,
     "",
     {"PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_L1_DCM", "PAPI_L3_TCM", "PAPI_BR_MSP"}},
    /* For CPUs without presets. Not CACHE-MISSES, which is level 2 on Zen and level 1 on Arm. */
    {&papi_events,
     "",
     {"perf::CYCLES", "perf::INSTRUCTIONS", "perf::L1-DCACHE-LOAD-MISSES", "perf::LLC-LOAD-MISSES",
      "perf::BRANCH-MISSES"}},
    /* Zen 4 and 5, then Zen 3, then Zen 2. PAPI has no such event for the first Zen. */
    {&papi_events,
     "",
     {[COUNTER_LLC_MISSES] = "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR"}},
    {&papi_events,
     "",
     {[COUNTER_LLC_MISSES] = "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT"}},
    {&papi_events,
     "",
     {[COUNTER_LLC_MISSES] =
          "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM"}},
    /* Alder Lake and Raptor Lake, whose efficiency cores have no event for level 1 misses. */
    {&papi_events,
     "cpu_core",
     {"adl_glc::CPU_CLK_UNHALTED:THREAD_P", "adl_glc::INST_RETIRED:ANY_P",
      "adl_glc::L1D:REPLACEMENT", "adl_glc::LONGEST_LAT_CACHE:MISS",
      "adl_glc::BR_MISP_RETIRED:ALL_BRANCHES"}},
    {&papi_events,
     "cpu_atom",
     {"adl_grt::CPU_CLK_UNHALTED:CORE_P", "adl_grt::INST_RETIRED:ANY_P", NULL,
      "adl_grt::LONGEST_LAT_CACHE:MISS", "adl_grt::BR_MISP_RETIRED:ALL_BRANCHES"}},
    /* Switches happen in the kernel: in PAPI's default user domain they always read 0. */
    {&papi_events,
     NULL,
     {[COUNTER_CONTEXT_SWITCHES] = "perf::CONTEXT-SWITCHES:u=1:k=1",
      [COUNTER_PAGE_FAULTS] = "perf::PAGE-FAULTS"}},
    {&perf_events,
     NULL,
     {"cycles", "instructions", "L1-dcache-load-misses", "LLC-load-misses", "branch-misses",
      "context-switches", "page-faults"}},
};

/* The events that one run of the work counts. */
typedef struct {
    const event_source *source;
    event_set set;
} pass;

struct counters {
    core_pmu pmu;
    pass passes[COUNTER_COUNT];
    counters_status status;
};

/* Adds an event to a pass if it counts rightly there. A set that needs more registers than are free
 * can be accepted and then never scheduled, so being accepted is not enough. */
static counter_fault extend_pass(pass *extended, counter_id id, const char *name,
                                 const core_pmu *pmu) {
    const event_source *source = extended->source;
    pass trial = *extended;
    trial.set.ids[trial.set.count] = id;
    trial.set.names[trial.set.count] = name;
    trial.set.count++;
    counter_fault fault = source->open(&trial.set, pmu);
    if (fault)
        return fault;
    const known_loop *loop = &known_loops[id];
    long long values[COUNTER_COUNT] = {0};
    fault = source->count(&trial.set, loop->run, NULL, values);
    const double multiple = (double)values[trial.set.count - 1] / loop->expected;
    if (!fault && (multiple < loop->least || multiple > loop->most))
        fault = FAULT_MISCOUNTED;
    if (fault) {
        source->close(&trial.set);
        return fault;
    }
    if (extended->set.count)
        source->close(&extended->set);
    *extended = trial;
    return FAULT_NONE;
}

/* If the event works alone, puts it into the first pass with room for it, or into a new one. */
static counter_fault add_event(counters *opened, counter_id id, const event_list *list) {
    pass alone = {.source = list->source};
    const counter_fault fault = extend_pass(&alone, id, list->names[id], &opened->pmu);
    if (fault)
        return fault;
    for (int i = 0; i < opened->status.passes; i++) {
        pass *shared = &opened->passes[i];
        if (shared->source == list->source &&
            extend_pass(shared, id, list->names[id], &opened->pmu) == FAULT_NONE) {
            list->source->close(&alone.set);
            return FAULT_NONE;
        }
    }
    opened->passes[opened->status.passes++] = alone;
    return FAULT_NONE;
}

static bool list_applies(const event_list *list, const counters *opened) {
    if (list->source == &papi_events && *opened->status.papi_error)
        return false;
    return !list->pmu || strcmp(list->pmu, opened->pmu.name) == 0;
}

static counter_fault add_counter(counters *opened, counter_id id) {
    counters_status *status = &opened->status;
    counter_fault largest = FAULT_ABSENT;
    for (int i = 0; i < COUNT_OF(event_lists); i++) {
        const event_list *list = &event_lists[i];
        if (!list->names[id] || !list_applies(list, opened))
            continue;
        const counter_fault fault = add_event(opened, id, list);
        if (fault == FAULT_NONE) {
            text_copy_valid(status->event[id], sizeof status->event[id], list->names[id]);
            text_copy_valid(status->source[id], sizeof status->source[id], list->source->name);
            return FAULT_NONE;
        }
        if (fault > largest)
            largest = fault;
    }
    return largest;
}

counters *counters_open(void) {
    counters *opened = memory_zeroed(1, sizeof *opened);
    opened->pmu = core_pmu_find("/sys/bus/event_source/devices", sched_getcpu());
    counters_status *status = &opened->status;
    status->paranoid_level = (int)kernel_file_number("/proc/sys/kernel/perf_event_paranoid", 0);
    papi_start(status);
    for (counter_id id = 0; id < COUNTER_COUNT; id++)
        status->fault[id] = add_counter(opened, id);
    return opened;
}

void counters_close(counters *opened) {
    for (int i = 0; i < opened->status.passes; i++)
        opened->passes[i].source->close(&opened->passes[i].set);
    papi_stop();
    free(opened);
}

void counters_measure(counters *opened, void (*work)(void *), void *context,
                      double counts[COUNTER_COUNT]) {
    for (int id = 0; id < COUNTER_COUNT; id++)
        counts[id] = NAN;
    for (int i = 0; i < opened->status.passes; i++) {
        const pass *each = &opened->passes[i];
        long long values[COUNTER_COUNT];
        if (each->source->count(&each->set, work, context, values) == FAULT_NONE)
            for (int member = 0; member < each->set.count; member++)
                counts[each->set.ids[member]] = (double)values[member];
    }
    discard_implausible(counts);
    for (int id = 0; id < COUNTER_COUNT; id++)
        if (isnan(counts[id]) && opened->status.fault[id] == FAULT_NONE)
            opened->status.fault[id] = FAULT_DISCARDED;
}

counters_status counters_describe(const counters *opened) { return opened->status; }
