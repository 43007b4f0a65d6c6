#include "results/reader.h"

#include "base/memory.h"
#include "base/text.h"
#include "lib/kernel.h"
#include "results/schema.h"
#include "tune/settings.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_RESULT_BYTES = 64 << 20, MAX_READERS = 4 };

static const char schema_text[] = {
#include "result_schema.inc"
};

const json *setup_next_problem(const setup *on, int *cursor) {
    const json *problems = json_get(on->result, "problems"), *problem;
    while ((problem = json_at(problems, (*cursor)++)))
        if (json_int_at(problem, "compiler") == on->compiler_index &&
            json_int_at(problem, "core_kind") == on->core_kind)
            break;
    return problem;
}

int setup_target_rank(const setup *on, const char *target) {
    const json *targets = json_get(on->compiler, "targets");
    for (int i = 0; i < json_length(targets); i++)
        if (json_text_is(json_at(targets, i), "name", target))
            return json_text_is(json_at(targets, i), "status", "usable") ? i : -1;
    return -1;
}

const json *candidate_named(const json *problem, const char *name) {
    return json_find(json_get(problem, "candidates"), "name", name);
}

const char *candidate_target(const json *candidate) {
    return json_text_at(json_get(candidate, "axes"), "target");
}

const json *candidate_timing(const json *candidate, int contest) {
    const bool passed = json_text_is(candidate, "outcome", "passed");
    return passed ? json_at(json_get(candidate, "timings"), contest) : NULL;
}

bool candidate_rejected(const json *candidate) {
    return candidate && !json_text_is(candidate, "outcome", "passed") &&
           !json_text_is(candidate, "outcome", "skipped");
}

double timing_count(const setup *on, const json *timing, const char *counter) {
    const int index = json_index(json_get(json_get(on->result, "counters"), "names"), counter);
    return json_number(json_at(json_get(timing, "counters"), index));
}

double estimate_at(const json *map, const char *key, int part) {
    return json_number(json_at(json_get(map, key), part));
}

/* What a schema cannot say. */
static bool check_problem(const json *result, int index, failure *why) {
    const json *problem = json_at(json_get(result, "problems"), index);
    const struct {
        const char *key;
        int count;
    } indices[] = {{"compiler", json_length(json_get(result, "compilers"))},
                   {"core_kind", json_length(json_get(result, "other_core_kinds")) + 1},
                   {"spec", json_length(json_get(json_get(result, "model"), "specs"))}};
    for (int i = 0; i < COUNT_OF(indices); i++)
        if (json_int_at(problem, indices[i].key) >= indices[i].count)
            return fail(why, FAILED_INPUT, "problems[%d].%s is %d, and the result lists only %d",
                        index, indices[i].key, json_int_at(problem, indices[i].key),
                        indices[i].count);
    const json *contests = json_get(problem, "contests");
    for (int i = 0; i < json_length(contests); i++) {
        const json *contest = json_at(contests, i);
        if (!candidate_timing(candidate_named(problem, json_text_at(contest, "winner")), i))
            return fail(why, FAILED_INPUT,
                        "problems[%d].contests[%d].winner is not a candidate that was timed", index,
                        i);
        if (i && json_int_at(contest, "tokens") <= json_int_at(json_at(contests, i - 1), "tokens"))
            return fail(why, FAILED_INPUT, "problems[%d].contests[%d].tokens does not ascend",
                        index, i);
    }
    return true;
}

static bool check_result(const schema *rules, const json *result, const char *file, failure *why) {
    if (!json_has(result, "format") && !json_has(result, "problems"))
        return fail(why, FAILED_INPUT, "%s: not a " RESULT_FILE " that `ropetune tune` wrote",
                    file);
    if (json_number_at(result, "format") > RESULT_FORMAT)
        return fail(why, FAILED_INPUT,
                    "%s: format %g is newer than this ropetune, which reads up to %d; upgrade it",
                    file, json_number_at(result, "format"), RESULT_FORMAT);
    bool valid = schema_check(rules, result, why);
    for (int i = 0; valid && i < json_length(json_get(result, "problems")); i++)
        valid = check_problem(result, i, why);
    return valid ||
           fail(why, FAILED_INPUT, "%s: damaged: %s; restore it or tune again", file, why->text);
}

/* Samples are for people to review. Nothing here reads them, and they take most of the memory. */
static void drop_samples(const json *result) {
    const json *problem, *candidate;
    for (int i = 0; (problem = json_at(json_get(result, "problems"), i)); i++)
        for (int j = 0; (candidate = json_at(json_get(problem, "candidates"), j)); j++) {
            const json *timings = json_get(candidate, "timings");
            for (int k = 0; k < json_length(timings); k++)
                if (json_has(json_at(timings, k), "samples"))
                    json_set(json_at(timings, k), "samples", NULL);
        }
}

static void label_setup(setup *on) {
    const json *host = on->host;
    const char *name = json_get(host, "microarchitecture") ? "microarchitecture"
                       : json_get(host, "cpu")             ? "cpu"
                                                           : "arch";
    const bool hybrid = !json_text_is(host, "core_kind", "uniform");
    const char *ceiling = json_text_at(json_get(on->result, "settings"), "max_isa");
    char *label =
        text_format("%d %s%s%s, %s%s%s", on->number, json_text_at(host, name), hybrid ? " " : "",
                    hybrid ? json_text_at(host, "core_kind") : "",
                    json_text_at(on->compiler, "family"), *ceiling ? ", up to " : "", ceiling);
    text_copy_valid(on->label, sizeof on->label, label);
    free(label);
}

static void add_setups(result_set *set, const json *result, const char *file) {
    const json *problems = json_get(result, "problems");
    const int first = set->setup_count;
    for (int i = 0; i < json_length(problems); i++) {
        setup on = {.file = file,
                    .result = result,
                    .compiler_index = json_int_at(json_at(problems, i), "compiler"),
                    .core_kind = json_int_at(json_at(problems, i), "core_kind"),
                    .number = set->setup_count + 1};
        bool known = false;
        for (int j = first; j < set->setup_count; j++)
            known |= set->setups[j].compiler_index == on.compiler_index &&
                     set->setups[j].core_kind == on.core_kind;
        if (known)
            continue;
        on.compiler = json_at(json_get(result, "compilers"), on.compiler_index);
        on.host = on.core_kind ? json_at(json_get(result, "other_core_kinds"), on.core_kind - 1)
                               : json_get(result, "host");
        on.threads = rope_min(json_int_at(json_get(result, "settings"), "threads"),
                              json_int_at(on.host, "cores"));
        label_setup(&on);
        set->setups = memory_checked(realloc(set->setups, on.number * sizeof on));
        set->setups[set->setup_count++] = on;
    }
}

static char *file_at(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return text_format("%s", path);
    return text_format("%s%s" RESULT_FILE, path, path[strlen(path) - 1] == '/' ? "" : "/");
}

typedef struct {
    char *file;
    json *result; /* NULL if it was refused */
    failure why;
} reading;

typedef struct {
    const schema *rules;
    reading *each;
    int count;
    atomic_int next;
} reading_list;

static void *read_from_list(void *context) {
    reading_list *list = context;
    for (int i; (i = list->next++) < list->count;) {
        reading *one = &list->each[i];
        json *result = json_load(one->file, MAX_RESULT_BYTES, &one->why);
        if (result && check_result(list->rules, result, one->file, &one->why))
            drop_samples(one->result = result);
        else
            json_free(result);
    }
    return NULL;
}

/* Parsing is most of what a comparison costs, so several threads share it. */
static void read_all(reading_list *list) {
    pthread_t helpers[MAX_READERS];
    int started = 0;
    while (started < rope_min(MAX_READERS, list->count) - 1 &&
           pthread_create(&helpers[started], NULL, read_from_list, list) == 0)
        started++;
    read_from_list(list);
    while (started)
        pthread_join(helpers[--started], NULL);
}

bool results_read(result_set *set, const char *const *paths, int count, failure *why) {
    *set = (result_set){.results = json_new_list(), .files = json_new_list()};
    json *document = json_parse(schema_text, sizeof schema_text, "the schema", why);
    if (!document)
        return false;
    schema *rules = schema_compile(document);
    reading_list list = {rules, memory_zeroed(count, sizeof(reading)), count, 0};
    for (int i = 0; i < count; i++)
        list.each[i].file = file_at(paths[i]);
    read_all(&list);
    bool going = true;
    for (reading *one = list.each; one < list.each + count; one++) {
        if (going && !one->result)
            *why = one->why, going = false;
        text_flatten(one->file);
        json_append(set->results, one->result);
        add_setups(set, one->result, json_text(json_append(set->files, json_new_text(one->file))));
        free(one->file);
    }
    free(list.each);
    schema_free(rules);
    json_free(document);
    return going;
}

void results_free(result_set *set) {
    json_free(set->results);
    json_free(set->files);
    free(set->setups);
}
