#include "results/fleet.h"

#include "base/memory.h"
#include "base/text.h"
#include "results/choice.h"

#include <stdlib.h>

/* What makes a problem one row of the header. */
static const char *const problem_keys[] = {"op", "dtype", "layout", "pairs", "distance"};

typedef struct {
    const comparison *among;
    const json *available;
    json *notes;
    json *merged;
    json *taken; /* the groups of rows that have been written */
    bool several_cpus;
} merger;

static json *new_subset(const json *map, const char *const *keys, int count) {
    json *subset = json_new_map();
    for (int i = 0; i < count; i++)
        json_set(subset, keys[i], json_share(json_get(map, keys[i])));
    return subset;
}

bool fleet_check_models(const result_set *set, failure *why) {
    const json *first = json_get(json_at(set->results, 0), "model");
    for (int i = 1; i < json_length(set->results); i++) {
        const json *other = json_get(json_at(set->results, i), "model");
        if (!json_equal(json_get(first, "specs"), json_get(other, "specs")) ||
            !json_equal(json_get(first, "layers"), json_get(other, "layers")))
            return fail(why, FAILED_INPUT,
                        "%s: its model (%.80s) has other specs or layers than that of %s (%.80s); "
                        "write a header for each model, each with its own --prefix",
                        json_text(json_at(set->files, i)), json_text_at(other, "name"),
                        json_text(json_at(set->files, 0)), json_text_at(first, "name"));
    }
    return true;
}

json *fleet_candidates(const result_set *set) {
    json *request = json_new_map();
    json *found = json_set(request, "candidates", json_new_map());
    json *compilers = json_set(request, "compilers", json_new_list());
    for (const setup *on = set->setups; on < set->setups + set->setup_count; on++) {
        json_append(compilers, json_share((json *)on->compiler));
        const json *problem, *candidate;
        for (int cursor = 0; (problem = setup_next_problem(on, &cursor));)
            for (int i = 0; (candidate = json_at(json_get(problem, "candidates"), i)); i++) {
                const char *name = json_text_at(candidate, "name");
                if (json_has(found, name))
                    continue;
                json *one = json_set(found, name,
                                     new_subset(problem, problem_keys, COUNT_OF(problem_keys)));
                json_set(one, "axes", json_share(json_get(candidate, "axes")));
            }
    }
    return request;
}

/* What rope_init can tell a CPU by. */
static json *new_identity(const json *host) {
    static const char *const keys[] = {"arch", "vendor", "family", "model", "implementer", "part"};
    return new_subset(host, keys, COUNT_OF(keys));
}

static bool can_be_recognised(const json *host) {
    if (json_text_is(host, "arch", "x86_64"))
        return json_get(host, "vendor") && json_get(host, "family") && json_get(host, "model");
    return json_text_is(host, "arch", "aarch64") && json_get(host, "implementer") &&
           json_get(host, "part");
}

static bool same_cpu(const json *a, const json *b) {
    json *one = new_identity(a), *other = new_identity(b);
    const bool same = json_equal(one, other);
    json_free(one), json_free(other);
    return same;
}

/* From 1. Adds the CPU to the header's list if it is new. */
static int cpu_number(const merger *m, const json *host) {
    json *cpus = json_get(m->merged, "cpus");
    int i = 0;
    while (i < json_length(cpus) && !same_cpu(json_at(cpus, i), host))
        i++;
    if (i == json_length(cpus))
        json_append(cpus, json_share((json *)host));
    return i + 1;
}

/* A new problem of the merged result, or NULL if an earlier setup speaks for the same rows. */
static json *add_problem(const merger *m, const setup *on, const json *problem, int cpu,
                         const char *tier) {
    json *record = new_subset(problem, problem_keys, COUNT_OF(problem_keys));
    json_set(record, "cpu", json_new_int(cpu));
    json_set(record, "tier", json_new_text(tier));
    char *key = text_format("%s %s", json_text_at(on->compiler, "family"), json_compact(record));
    const bool taken = json_has(m->taken, key);
    json_set(m->taken, key, NULL);
    free(key);
    if (taken) {
        json_free(record);
        return NULL;
    }
    json_set(record, "compiler", json_new_int(on->number - 1));
    json_set(record, "core_kind", json_new_int(0));
    json_set(record, "q_heads", json_new_int(json_int_at(problem, "q_heads")));
    json_set(record, "kv_heads", json_new_int(json_int_at(problem, "kv_heads")));
    json_set(record, "contests", json_new_list());
    json_set(record, "candidates", json_new_list());
    return json_append(json_get(m->merged, "problems"), record);
}

static json *add_contest(const merger *m, json *record, const json *timed, const char *winner) {
    static const char *const sizes[] = {"tokens", "cache_tokens"};
    json *contest =
        json_append(json_get(record, "contests"), new_subset(timed, sizes, COUNT_OF(sizes)));
    json_set(contest, "winner", json_new_text(winner));
    if (!winner)
        return contest;
    json *candidate = json_append(json_get(record, "candidates"), json_new_map());
    json_set(candidate, "name", json_new_text(winner));
    json_set(candidate, "axes", json_share(json_get(json_get(m->available, winner), "axes")));
    return contest;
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
    const json *problem;
    for (int cursor = 0; (problem = setup_next_problem(on, &cursor));) {
        json *record = add_problem(m, on, problem, cpu, NULL);
        passed_over += !record;
        const json *contest;
        for (int i = 0; record && (contest = json_at(json_get(problem, "contests"), i)); i++) {
            const char *winner = json_text_at(contest, "winner");
            const entry one = {on, problem, contest, candidate_named(problem, winner), i, 0};
            const char *chosen = choice_own(&one, m->available);
            replaced += !choice_exists(m->available, winner);
            json_set(add_contest(m, record, contest, chosen), "cache_tokens",
                     json_share(json_get(contest, "cache_tokens")));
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
 * the general vector kernels of those that were not measured. */
static void add_common_choices(const merger *m, const setup *on) {
    const json *targets = json_get(on->compiler, "targets"), *problem, *contest;
    for (int rank = 1; rank < json_length(targets); rank++) {
        const char *target = json_text_at(json_at(targets, rank), "name");
        if (setup_target_rank(on, target) < 0)
            continue;
        for (int cursor = 0; (problem = setup_next_problem(on, &cursor));) {
            json *record = add_problem(m, on, problem, 0, target);
            for (int i = 0; record && (contest = json_at(json_get(problem, "contests"), i)); i++) {
                const int tokens = json_int_at(contest, "tokens");
                const lineup *line = comparison_find(m->among, on, problem, tokens);
                add_contest(m, record, contest, choice_common(line, on, target, m->available));
            }
        }
    }
}

/* Among runs on one CPU, the lowest speaks for it. */
enum { STANDINGS = 4 };
static int standing(const setup *on) {
    return (json_get(json_get(on->result, "settings"), "max_isa") != NULL) +
           2 * json_text_is(on->host, "core_kind", "efficiency");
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
    json *record = json_new_map();
    json_set(record, "threads", json_new_int(threads));
    json_set(record, "pay_from", json_new_int(pay_from));
    return record;
}

json *fleet_merge(const comparison *among, const json *available, json *notes) {
    static const char *const provenance[] = {"ropetune", "templates", "date", "host", "compilers"};
    const result_set *set = among->set;
    const setup *const end = set->setups + set->setup_count;
    merger m = {among, available, notes, json_new_map(), json_new_map(), false};
    json_set(m.merged, "model", json_share(json_get(json_at(set->results, 0), "model")));
    json_set(m.merged, "threading", new_threading(set->results));
    json_set(m.merged, "cpus", json_new_list());
    json_set(m.merged, "problems", json_new_list());
    json *sources = json_set(m.merged, "sources", json_new_list());
    for (int i = 0; i < json_length(set->results); i++) {
        const json *result = json_at(set->results, i);
        json_append(sources, new_subset(result, provenance, COUNT_OF(provenance)));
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
