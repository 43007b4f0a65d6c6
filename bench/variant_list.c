#include "variant_list.h"

#include "base/text.h"

enum { NEWEST_CLANG = 30, OLDEST_CLANG = 15, THREADS = 2 };

bool baseline_set_choose(baseline_set *set, const options *parsed, failure *why) {
    const char *names[32];
    int count = 0;
    for (int op = 0; op < OPERATION_COUNT; op++)
        for (const baseline *each = operations[op]->workload->baselines; each->name; each++)
            if (text_index(each->name, names, count) < 0)
                names[count++] = each->name;
    for (int i = 0; i < PEER_ENGINE_COUNT; i++)
        if (text_index(peer_engines[i].name, names, count) < 0)
            names[count++] = peer_engines[i].name;
    unsigned chosen = ~0U;
    if (!option_choices(parsed, "against", names, count, &chosen, why))
        return false;
    set->wanted = json_new_list();
    for (int i = 0; i < count; i++)
        if (has_bit(chosen, i))
            json_append(set->wanted, json_new_text(names[i]));
    return true;
}

static void note(baseline_set *set, const char *name, const char *version, const char *missing) {
    json *record = json_set(set->record, name, json_new_map());
    json_set(record, "version", json_new_text(version));
    json_set(record, "missing", json_new_text(version ? NULL : missing));
}

/* A distribution's plain `clang` may be years older than a numbered one beside it. */
static bool find_clang(compiler *cc) {
    for (int version = NEWEST_CLANG; version >= OLDEST_CLANG; version--) {
        char command[16];
        snprintf(command, sizeof command, "clang-%d", version);
        if (compiler_identify(cc, command, &(failure){0}))
            return true;
    }
    return compiler_identify(cc, "clang", &(failure){0});
}

static void note_compiler(baseline_set *set, const char *name, bool found) {
    note(set, name, found ? set->compilers[set->compiler_count++].version : NULL, "not installed");
}

bool baseline_set_open(baseline_set *set, const build_context *builder, failure *why) {
    set->builder = builder;
    set->record = json_new_map();
    note_compiler(set, "gcc", compiler_identify(set->compilers, "gcc", why));
    note_compiler(set, "clang", find_clang(&set->compilers[set->compiler_count]));
    for (int i = 0; i < PEER_ENGINE_COUNT; i++) {
        failure absent = {FAILED_RUN, "not installed"};
        const char *version = peer_engines[i].start ? peer_engines[i].start(&absent) : NULL;
        note(set, peer_engines[i].name, version, absent.text);
    }
    return set->compiler_count || fail(why, FAILED_RUN, "the floors need gcc or clang on the path");
}

void baseline_set_close(baseline_set *set) {
    json_free(set->wanted);
    json_free(set->record);
}

static listed_variant *add(variant_list *list, listed_variant one) {
    one.threads = 1;
    list->each[list->count] = one;
    return &list->each[list->count++];
}

static void add_header(variant_list *list, workload *load, const tuned_header *header,
                       const char *role, const char *title) {
    const variant what = variant_of_subject(load, (subject){.header = header->api});
    add(list, (listed_variant){what, role, title, header->path, .is_ours = true});
}

static void add_baseline(variant_list *list, workload *load, const baseline *which,
                         const baseline_set *against, const compiler *cc) {
    if (json_index(against->wanted, which->name) < 0)
        return;
    listed_variant one = {.role = which->name,
                          .title = which->title,
                          .source = which->source ? cc->family : "",
                          .is_floor = which->is_floor};
    built_baseline built;
    if (!baseline_build(&built, against->builder, cc, which, &load->what, &one.fault) ||
        variant_of_baseline(&one.what, load, built, (subject){.header = list->header}))
        add(list, one);
}

static void add_on_threads(variant_list *list, listed_variant one, const char *role,
                           const char *title) {
    one.role = role;
    one.title = title;
    one.is_floor = true;
    add(list, one)->threads = THREADS;
}

/* The header and the memory floor again, each on two threads. */
static void add_threads(variant_list *list) {
    const listed_variant header = list->each[0], last = list->each[list->count - 1];
    add_on_threads(list, header, "threads", "two threads");
    if (!last.is_ours)
        add_on_threads(list, last, "floor_threads", "floor on two threads");
}

static void add_peers(variant_list *list, workload *load, const baseline_set *against,
                      int threads) {
    for (int i = 0; i < PEER_ENGINE_COUNT; i++) {
        const peer_engine *engine = &peer_engines[i];
        const bool installed = json_get(json_get(against->record, engine->name), "version");
        if (!installed || json_index(against->wanted, engine->name) < 0)
            continue;
        for (int op = 0; op < COUNT_OF(engine->offers) && engine->offers[op]; op++)
            engine->offers[op](&list->peers, load, threads);
    }
    for (const peer *each = list->peers.each; each < list->peers.each + list->peers.count; each++) {
        const variant what = {load, .expect = EXPECT_ROUGHLY};
        const listed_variant one = {what, each->role, each->title, each->way, .engine = each};
        add(list, one)->threads = threads;
    }
}

void variant_list_fill(variant_list *list, const cell *of, workload *load,
                       const header_set *headers, const baseline_set *against) {
    const tuned_header *found[MAX_HEADERS];
    const int header_count = headers_for(headers, of, found);
    list->header = found[0]->api;
    for (int i = 0; i < header_count; i++)
        add_header(list, load, found[i], i ? "other" : "ours", "ropetune");
    if (cell_is(of, "untuned"))
        add_header(list, load, untuned_header_for(headers, of), "untuned", "untuned header");

    const baseline *floor = load->what.type->baselines;
    add_baseline(list, load, floor, against, against->compilers);
    if (cell_is(of, "threads"))
        add_threads(list);
    for (const baseline *each = floor + 1; each->name; each++)
        for (int i = 0; i < (each->source ? against->compiler_count : 1); i++)
            add_baseline(list, load, each, against, &against->compilers[i]);
    add_peers(list, load, against, cell_is(of, "threads") ? THREADS : 1);
}
