#include "results/fleet.h"

#include "base/text.h"
#include "model/attention.h"
#include "model/stored_spec.h"
#include "tune/record.h"

typedef struct {
    const comparison *among;
    const json *available;
    json *notes;
    json *merged;
    json *taken; /* the groups of rows that have been written */
    bool several_cpus;
} merger;

/* The result whose model goes into the header: the first that has the model's attention, if any. */
static int leading_result(const result_set *set) {
    for (int i = 0; i < json_length(set->results); i++)
        if (json_has(json_get(json_at(set->results, i), "model"), "attention"))
            return i;
    return 0;
}

bool fleet_check_models(const result_set *set, failure *why) {
    const int leader = leading_result(set);
    const char *file = json_text(json_at(set->files, leader));
    const json *first = json_get(json_at(set->results, leader), "model");
    if (!attention_check_stored(json_get(first, "attention"), why))
        return fail(why, FAILED_INPUT, "%s: model.attention.%s; upgrade ropetune, or tune again",
                    file, why->text);
    for (int i = 0; i < json_length(json_get(first, "specs")); i++)
        if (!stored_spec_check(json_at(json_get(first, "specs"), i), why))
            return fail(why, FAILED_INPUT,
                        "%s: model.specs[%d]: %s; upgrade ropetune, or tune again", file, i,
                        why->text);
    for (int i = 0; i < json_length(set->results); i++) {
        const json *other = json_get(json_at(set->results, i), "model");
        const json *attention = json_get(other, "attention");
        if (!json_equal(json_get(first, "specs"), json_get(other, "specs")) ||
            !json_equal(json_get(first, "layers"), json_get(other, "layers")) ||
            (attention && !json_equal(json_get(first, "attention"), attention)))
            return fail(why, FAILED_INPUT,
                        "%s: its model (%.80s) has other specs or layers than that of %s (%.80s); "
                        "write a header for each model, each with its own --prefix",
                        json_text(json_at(set->files, i)), json_text_at(other, "name"), file,
                        json_text_at(first, "name"));
    }
    return true;
}

json *fleet_candidates(const result_set *set) {
    json *request = json_new_map();
    json *found = json_set(request, "candidates", json_new_map());
    json *compilers = json_set(request, "compilers", json_new_list());
    for (const setup *on = set->setups; on < set->setups + set->setup_count; on++) {
        json_append(compilers, json_share((json *)on->compiler));
        FOR_EACH_ITEM (record, on->problems)
            FOR_EACH_ITEM (stored, json_get(record, "candidates")) {
                const char *name = json_text_at(stored, "name");
                if (json_has(found, name))
                    continue;
                json *one = json_set(
                    found, name, json_subset(record, (const char *[]){"operation", "key", NULL}));
                json_set(one, "axes", json_share(json_get(stored, "axes")));
            }
    }
    return request;
}

static bool can_be_recognised(const json *machine) {
    if (json_text_is(machine, "arch", "x86_64"))
        return json_get(machine, "vendor") && json_get(machine, "family") &&
               json_get(machine, "model");
    return json_text_is(machine, "arch", "aarch64") && json_get(machine, "implementer") &&
           json_get(machine, "part");
}

/* By what rope_init can tell. */
static bool same_cpu(const json *a, const json *b) {
    static const char *const keys[] = {"arch", "vendor", "family", "model", "implementer", "part"};
    bool same = true;
    for (int i = 0; i < COUNT_OF(keys); i++)
        same &= json_equal(json_get(a, keys[i]), json_get(b, keys[i]));
    return same;
}

/* From 1. Adds the CPU to the header's list if it is new. */
static int cpu_number(const merger *m, const json *machine) {
    json *cpus = json_get(m->merged, "cpus");
    int i = 0;
    while (i < json_length(cpus) && !same_cpu(json_at(cpus, i), machine))
        i++;
    if (i == json_length(cpus))
        json_append(cpus, json_share((json *)machine));
    return i + 1;
}

/* A new problem of the merged result, or NULL if an earlier setup speaks for the same rows. */
static json *add_problem(const merger *m, const setup *on, const json *record, int cpu,
                         const char *tier) {
    AUTO_JSON json *added = json_subset(record, (const char *[]){"operation", "key", NULL});
    json_set(added, "cpu", json_new_int(cpu));
    json_set(added, "tier", json_new_text(tier));
    AUTO_FREE char *identity =
        text_format("%s %s", json_text_at(on->compiler, "family"), json_compact(added));
    if (json_has(m->taken, identity))
        return NULL;
    json_set(m->taken, identity, NULL);
    json_set(added, "shape", json_share(json_get(record, "shape")));
    json_set(added, "compiler", json_new_int(on->number - 1));
    json_set(added, "core_kind", json_new_int(0));
    json_set(added, "cases", json_new_list());
    json_set(added, "candidates", json_new_list());
    return json_append(json_get(m->merged, "problems"), json_share(added));
}

static void add_case(const merger *m, json *merged, const json *timed, const char *winner) {
    json *added = json_append(json_get(merged, "cases"),
                              json_subset(timed, (const char *[]){"size", "cache_size", NULL}));
    json_set(added, "winner", json_new_text(winner));
    if (!winner)
        return;
    json *stored = json_append(json_get(merged, "candidates"), json_new_map());
    json_set(stored, "name", json_new_text(winner));
    json_set(stored, "axes", json_share(json_get(json_get(m->available, winner), "axes")));
}

static void add_own_winners(const merger *m, const setup *on) {
    if (m->several_cpus && !can_be_recognised(on->host)) {
        json_append_format(m->notes,
                           "%s: rope_init cannot recognise this CPU, so it gets the "
                           "common choice",
                           on->label);
        return;
    }
    const int cpu = m->several_cpus ? cpu_number(m, on->host) : 0;
    int passed_over = 0, replaced = 0;
    FOR_EACH_ITEM (record, on->problems) {
        json *merged = add_problem(m, on, record, cpu, NULL);
        passed_over += !merged;
        for (int i = 0; merged && i < json_length(json_get(record, "cases")); i++) {
            const entry one = entry_of(on, record, i);
            replaced += !choice_exists(m->available, json_text_at(one.winner, "name"));
            add_case(m, merged, one.timed_case, choice_own(&one, m->available));
        }
    }
    if (passed_over)
        json_append_format(m->notes,
                           "%s: another run on the same CPU and compiler speaks for %d of "
                           "its problems",
                           on->label, passed_over);
    if (replaced)
        json_append_format(m->notes,
                           "%s: %d of its winners cannot be built any more, so the "
                           "closest ones stand in; tune it again",
                           on->label, replaced);
}

/* The first target is portable C. It runs on every architecture, so a tuned row of it would hide
 * the vector fallbacks of those that were not measured. */
static void add_common_choices(const merger *m, const setup *on) {
    const json *targets = json_get(on->compiler, "targets"), *timed_case;
    for (int rank = 1; rank < json_length(targets); rank++) {
        const char *target = json_text_at(json_at(targets, rank), "name");
        if (setup_target_rank(on, target) < 0)
            continue;
        FOR_EACH_ITEM (record, on->problems) {
            json *merged = add_problem(m, on, record, 0, target);
            for (int i = 0; merged && (timed_case = json_at(json_get(record, "cases"), i)); i++) {
                const int size = json_int_at(timed_case, "size");
                const comparison_row *row = comparison_find(m->among, on, record, size);
                add_case(m, merged, timed_case, choice_common(row, on, target, m->available));
            }
        }
    }
}

/* Among runs on one CPU, the one with the lowest number here gives its winners. */
enum { STANDINGS = 4 };
static int standing(const setup *on) {
    const bool capped = json_get(json_get(on->result, "settings"), "max_isa") != NULL;
    const bool on_best_cores =
        text_among(json_text_at(on->host, "core_kind"), "uniform performance");
    return (on_best_cores ? 0 : 2) + capped;
}

/* Threads are promised to pay only from where they did on every machine. */
static json *new_threading(const json *results) {
    const int threads = json_int_at(json_get(json_at(results, 0), "threading"), "threads");
    int pay_from = 1;
    for (int i = 0; pay_from && i < json_length(results); i++) {
        const json *one = json_get(json_at(results, i), "threading");
        const int from = json_int_at(one, "threads") == threads ? json_int_at(one, "pay_from") : 0;
        pay_from = from && from < pay_from ? pay_from : from;
    }
    return record_threading(threads, pay_from);
}

json *fleet_merge(const comparison *among, const json *available, json *notes) {
    static const char *const provenance[] = {"ropetune", "templates", "date",
                                             "host",     "compilers", NULL};
    const result_set *set = among->set;
    const setup *const end = set->setups + set->setup_count;
    merger m = {among, available, notes, json_new_map(), json_new_map(), false};
    const json *leader = json_at(set->results, leading_result(set));
    json_set(m.merged, "model", json_share(json_get(leader, "model")));
    json_set(m.merged, "threading", new_threading(set->results));
    json_set(m.merged, "cpus", json_new_list());
    json_set(m.merged, "problems", json_new_list());
    json *sources = json_set(m.merged, "sources", json_new_list());
    FOR_EACH_ITEM (result, set->results) {
        json_append(sources, json_subset(result, provenance));
        m.several_cpus |=
            !same_cpu(json_get(result, "host"), json_get(set->setups->result, "host"));
    }
    json *compilers = json_set(m.merged, "compilers", json_new_list());
    for (const setup *on = set->setups; on < end; on++)
        json_append(compilers, json_share((json *)on->compiler));

    for (int rank = 0; rank < STANDINGS; rank++)
        for (const setup *on = set->setups; on < end; on++)
            if (on->core_kind == 0 && standing(on) == rank)
                add_own_winners(&m, on);
    for (const setup *on = set->setups; on < end && json_length(set->results) > 1; on++)
        if (on->core_kind == 0)
            add_common_choices(&m, on);
    json_free(m.taken);
    return m.merged;
}
