/* What result.json says of the counters: their events, why any is missing, and what would help. */
#include "base/text.h"
#include "host/counters.h"

#include <string.h>

static const char *const fault_names[FAULT_COUNT] = {
    [FAULT_DISCARDED] = "discarded",
    [FAULT_ABSENT] = "absent",
    [FAULT_MISCOUNTED] = "miscounted",
    [FAULT_DENIED] = "denied",
};

static const char *const fault_reasons[FAULT_COUNT] = {
    [FAULT_DISCARDED] = "some counts were lost or impossible",
    [FAULT_ABSENT] = "not offered by this CPU, hypervisor, kernel or PAPI",
    [FAULT_MISCOUNTED] = "miscounted a known loop",
    [FAULT_DENIED] = "permission denied",
};

/* From this level, PAPI never starts, and Debian's and Ubuntu's kernels ignore CAP_PERFMON. */
enum { PARANOID_FORBIDS_ALL = 3, PARANOID_FORBIDS_KERNEL = 2 };

static const char *advice_if_denied(const counters_status *status) {
    if (status->paranoid_level >= PARANOID_FORBIDS_ALL)
        return "set kernel.perf_event_paranoid to 1";
    /* Below that level Linux lets anyone count page faults, so something else refused those. */
    if (status->paranoid_level < PARANOID_FORBIDS_KERNEL ||
        status->fault[COUNTER_PAGE_FAULTS] == FAULT_DENIED)
        return "allow perf_event_open in the container's or the system's security policy";
    return "set kernel.perf_event_paranoid to 1, or run with CAP_PERFMON";
}

static const char *advice_if_absent(const counters_status *status) {
    if (status->fault[COUNTER_CYCLES] == FAULT_ABSENT)
        return "use bare metal or a guest with a virtual PMU, and a kernel that knows this CPU";
    const bool lacks_llc = status->fault[COUNTER_LLC_MISSES] == FAULT_ABSENT;
    if (lacks_llc && status->paranoid_level >= PARANOID_FORBIDS_ALL)
        return "on AMD Zen, llc_misses needs PAPI, which needs kernel.perf_event_paranoid below 3";
    if (lacks_llc && status->papi_is_old)
        return "on AMD Zen, llc_misses needs PAPI 7.2";
    return "nothing is known to add them, and tuning works without them";
}

static const char *advice_for(counter_fault fault, const counters_status *status) {
    if (fault == FAULT_DENIED)
        return advice_if_denied(status);
    if (fault == FAULT_ABSENT)
        return advice_if_absent(status);
    return "stop other profilers, and compare with `perf stat`";
}

static json *text_or_null(const char *text) { return json_new_text(*text ? text : NULL); }

static void explain(json *record, const counters_status *status) {
    AUTO_FREE char *reasons = text_format("%s", ""), *advice = text_format("%s", "");
    for (counter_fault fault = FAULT_NONE + 1; fault < FAULT_COUNT; fault++) {
        const char *affected[COUNTER_COUNT];
        for (int id = 0; id < COUNTER_COUNT; id++)
            affected[id] = status->fault[id] == fault ? counter_names[id] : NULL;
        AUTO_FREE char *names = text_join(affected, COUNTER_COUNT);
        if (*names)
            text_append(&reasons, "%s%s: %s", *reasons ? "; " : "", names, fault_reasons[fault]);
        if (*names && !strstr(advice, advice_for(fault, status)))
            text_append(&advice, "%s%s", *advice ? "; " : "", advice_for(fault, status));
    }
    json_set(record, "reason", text_or_null(reasons));
    json_set(record, "advice", text_or_null(advice));
}

/* Adds to `status` what only an earlier record has. */
static void merge_earlier(counters_status *status, const json *earlier) {
    for (int id = 0; id < COUNTER_COUNT; id++) {
        const char *fault_name = json_text(json_at(json_get(earlier, "faults"), id));
        const int fault = text_index(fault_name, fault_names, FAULT_COUNT);
        if (fault > (int)status->fault[id])
            status->fault[id] = (counter_fault)fault;
        if (*status->event[id])
            continue;
        text_copy_valid(status->event[id], sizeof status->event[id],
                        json_text(json_at(json_get(earlier, "events"), id)));
        text_copy_valid(status->source[id], sizeof status->source[id],
                        json_text(json_at(json_get(earlier, "sources"), id)));
    }
}

void counters_record(json *owner, const counters_status *status) {
    counters_status merged = *status;
    merge_earlier(&merged, json_get(owner, "counters"));

    json *record = json_set(owner, "counters", json_new_map());
    json_set(record, "library", json_new_text(merged.library));
    json_set(record, "library_error", text_or_null(merged.papi_error));
    json *names = json_set(record, "names", json_new_list());
    json *events = json_set(record, "events", json_new_list());
    json *sources = json_set(record, "sources", json_new_list());
    json *faults = json_set(record, "faults", json_new_list());
    for (int id = 0; id < COUNTER_COUNT; id++) {
        json_append(names, json_new_text(counter_names[id]));
        json_append(events, text_or_null(merged.event[id]));
        json_append(sources, text_or_null(merged.source[id]));
        json_append(faults, json_new_text(fault_names[merged.fault[id]]));
    }
    explain(record, &merged);
}
