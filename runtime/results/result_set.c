#include "results/result_set.h"

#include "base/text.h"
#include "results/schema.h"
#include "tune/settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_READERS = 4 };

static const char schema_text[] = {
#include "result_schema.inc"
};

json *result_cores(const json *result, int core_kind) {
    return core_kind ? json_at(json_get(result, "other_core_kinds"), core_kind - 1)
                     : json_get(result, "host");
}

int setup_target_rank(const setup *on, const char *target) {
    const json *targets = json_get(on->compiler, "targets");
    for (int i = 0; i < json_length(targets); i++)
        if (json_text_is(json_at(targets, i), "name", target))
            return json_text_is(json_at(targets, i), "status", "usable") ? i : -1;
    return -1;
}

const json *candidate_named(const json *record, const char *name) {
    return json_find(json_get(record, "candidates"), "name", name);
}

/* Axes that only one of them has do not count. */
static bool same_axes(const json *a, const json *b) {
    FOR_EACH_MEMBER (axis, a)
        if (json_has(b, axis.key) && !json_equal(axis.value, json_get(b, axis.key)))
            return false;
    return true;
}

const json *candidate_like(const json *record, const json *other) {
    const json *found = candidate_named(record, json_text_at(other, "name"));
    if (found)
        return found;
    FOR_EACH_ITEM (each, json_get(record, "candidates"))
        if (same_axes(json_get(other, "axes"), json_get(each, "axes")))
            return each;
    return NULL;
}

const char *candidate_target(const json *candidate) {
    return json_text_at(json_get(candidate, "axes"), "target");
}

const json *candidate_timing(const json *candidate, int case_index) {
    const bool passed = json_text_is(candidate, "outcome", "passed");
    return passed ? json_at(json_get(candidate, "timings"), case_index) : NULL;
}

bool candidate_rejected(const json *candidate) {
    return candidate && !json_text_is(candidate, "outcome", "passed") &&
           !json_text_is(candidate, "outcome", "skipped");
}

double timing_count(const setup *on, const json *timing, const char *counter) {
    const int index = json_index(json_get(on->counters, "names"), counter);
    return json_number(json_at(json_get(timing, "counters"), index));
}

/* What a schema cannot say. */
static bool check_problem(const json *result, int index, failure *why) {
    const json *record = json_at(json_get(result, "problems"), index);
    const struct {
        const char *key;
        int count;
    } indices[] = {{"compiler", json_length(json_get(result, "compilers"))},
                   {"core_kind", json_length(json_get(result, "other_core_kinds")) + 1},
                   {"spec", json_length(json_get(json_get(result, "model"), "specs"))}};
    for (int i = 0; i < COUNT_OF(indices); i++)
        if (json_int_at(record, indices[i].key) >= indices[i].count)
            return fail(why, FAILED_INPUT, "problems[%d].%s is %d, and the result lists only %d",
                        index, indices[i].key, json_int_at(record, indices[i].key),
                        indices[i].count);
    if (!operation_named(json_text_at(record, "operation")))
        return fail(why, FAILED_INPUT, "problems[%d].operation is not one that this ropetune has",
                    index);
    const json *cases = json_get(record, "cases");
    for (int i = 0; i < json_length(cases); i++) {
        const json *timed_case = json_at(cases, i);
        if (!candidate_timing(candidate_named(record, json_text_at(timed_case, "winner")), i))
            return fail(why, FAILED_INPUT,
                        "problems[%d].cases[%d].winner is not a candidate that was timed", index,
                        i);
        if (i && json_int_at(timed_case, "size") <= json_int_at(json_at(cases, i - 1), "size"))
            return fail(why, FAILED_INPUT, "problems[%d].cases[%d].size does not ascend", index, i);
    }
    return true;
}

static bool check_layers(const json *model_record, failure *why) {
    const json *layers = json_get(model_record, "layers");
    const int specs = json_length(json_get(model_record, "specs"));
    for (int i = 0; i < json_length(layers); i++)
        if (json_number(json_at(layers, i)) >= specs)
            return fail(why, FAILED_INPUT,
                        "model.layers[%d] is %g, and the result lists only %d specs", i,
                        json_number(json_at(layers, i)), specs);
    return true;
}

static bool check_result(const json *schema, json *result, const char *file, failure *why) {
    if (!json_has(result, "format") && !json_has(result, "problems"))
        return fail(why, FAILED_INPUT, "%s: not a " RESULT_FILE " that `ropetune tune` wrote",
                    file);
    if (json_number_at(result, "format") > RESULT_FORMAT)
        return fail(why, FAILED_INPUT,
                    "%s: format %g is newer than this ropetune, which reads up to %d; upgrade it",
                    file, json_number_at(result, "format"), RESULT_FORMAT);
    result_migrate(result);
    bool valid = schema_check(schema, result, why) && check_layers(json_get(result, "model"), why);
    for (int i = 0; valid && i < json_length(json_get(result, "problems")); i++)
        valid = check_problem(result, i, why);
    return valid ||
           fail(why, FAILED_INPUT, "%s: damaged: %s; restore it or tune again", file, why->text);
}

/* Samples are for people to review. Nothing here reads them, and they take most of the memory. */
static void drop_samples(const json *result) {
    FOR_EACH_ITEM (record, json_get(result, "problems"))
        FOR_EACH_ITEM (candidate, json_get(record, "candidates"))
            FOR_EACH_ITEM (timing, json_get(candidate, "timings"))
                json_free(timing ? json_take(timing, "samples") : NULL);
}

static void label_setup(setup *on) {
    const json *machine = on->host;
    const char *name = json_get(machine, "cpu") ? "cpu" : "arch";
    if (json_get(machine, "microarchitecture"))
        name = "microarchitecture";
    const bool hybrid = !json_text_is(machine, "core_kind", "uniform");
    const char *ceiling = json_text_at(json_get(on->result, "settings"), "max_isa");
    AUTO_FREE char *label =
        text_format("%d %s%s%s, %s%s%s", on->number, json_text_at(machine, name), hybrid ? " " : "",
                    hybrid ? json_text_at(machine, "core_kind") : "",
                    json_text_at(on->compiler, "family"), *ceiling ? ", up to " : "", ceiling);
    text_copy_valid(on->label, sizeof on->label, label);
}

static setup new_setup(const json *result, const json *record, const char *file, int number) {
    setup on = {.file = file, .result = result, .problems = json_new_list(), .number = number};
    on.compiler_index = json_int_at(record, "compiler");
    on.core_kind = json_int_at(record, "core_kind");
    on.compiler = json_at(json_get(result, "compilers"), on.compiler_index);
    on.host = result_cores(result, on.core_kind);
    on.counters = json_get(json_get(on.host, "counters") ? on.host : result, "counters");
    on.threads = rope_min(json_int_at(json_get(result, "settings"), "threads"),
                          json_int_at(on.host, "cores"));
    label_setup(&on);
    return on;
}

static bool timed_on(const setup *on, const json *record) {
    return json_int_at(record, "compiler") == on->compiler_index &&
           json_int_at(record, "core_kind") == on->core_kind;
}

static void add_setups(result_set *set, const json *result, const char *file) {
    const int first = set->setup_count;
    FOR_EACH_ITEM (record, json_get(result, "problems")) {
        int i = first;
        while (i < set->setup_count && !timed_on(&set->setups[i], record))
            i++;
        if (i == set->setup_count) {
            set->setups = memory_checked(realloc(set->setups, ++set->setup_count * sizeof(setup)));
            set->setups[i] = new_setup(result, record, file, i + 1);
        }
        json_append(set->setups[i].problems, json_share(record));
    }
}

static char *file_at(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return text_format("%s", path);
    return text_format("%s%s" RESULT_FILE, path, path[strlen(path) - 1] == '/' ? "" : "/");
}

typedef struct {
    json *file, *result; /* the result is NULL if it was refused */
    failure why;
} reading;

typedef struct {
    const json *schema;
    const char *const *paths;
    reading *each;
    int count;
    atomic_int next;
} reading_list;

static void *read_from_list(void *context) {
    reading_list *list = context;
    for (int i; (i = list->next++) < list->count;) {
        reading *one = &list->each[i];
        AUTO_FREE char *file = file_at(list->paths[i]);
        AUTO_JSON json *result = json_load(file, MAX_RESULT_BYTES, &one->why);
        if (result && check_result(list->schema, result, file, &one->why))
            one->result = json_share(result);
        drop_samples(one->result);
        text_flatten(file);
        one->file = json_new_text(file);
    }
    return NULL;
}

/* Parsing is most of what a comparison costs, so several threads share it. */
static void read_all(reading_list *list) {
    pthread_t threads[MAX_READERS];
    int started = 0;
    while (started < rope_min(MAX_READERS, list->count) - 1 &&
           pthread_create(&threads[started], NULL, read_from_list, list) == 0)
        started++;
    read_from_list(list);
    while (started)
        pthread_join(threads[--started], NULL);
}

bool results_read(result_set *set, const char *const *paths, int count, failure *why) {
    *set = (result_set){.results = json_new_list(), .files = json_new_list()};
    AUTO_JSON json *schema = json_parse(schema_text, sizeof schema_text, "the schema", why);
    AUTO_FREE reading *readings = memory_zeroed(count, sizeof *readings);
    read_all(&(reading_list){schema, paths, readings, count, 0});
    bool going = true;
    for (reading *one = readings; one < readings + count; one++) {
        if (going && !one->result)
            going = fail(why, one->why.kind, "%s", one->why.text);
        json_append(set->results, one->result);
        add_setups(set, one->result, json_text(json_append(set->files, one->file)));
    }
    return going;
}

void results_free(result_set *set) {
    for (int i = 0; i < set->setup_count; i++)
        json_free(set->setups[i].problems);
    json_free(set->results);
    json_free(set->files);
    free(set->setups);
}
