#include "header_set.h"

#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "front/spec.h"
#include "tune/settings.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_SECONDS = 600 };

void header_set_close(header_set *set) {
    for (int i = 0; i < set->count; i++) {
        free(set->each[i].path);
        json_free(set->each[i].result);
    }
}

static json *result_beside(const char *header) {
    AUTO_FREE char *folder = text_format("%s", header);
    AUTO_FREE char *path = text_format("%s/" RESULT_FILE, dirname(folder));
    return json_load(path, MAX_RESULT_BYTES, &(failure){0});
}

static bool add_header(header_set *set, const char *path, const bench_shape *shape, failure *why) {
    if (set->count == MAX_HEADERS)
        return fail(why, FAILED_INPUT, "--header: give at most %d headers", MAX_HEADERS);
    const header_api *api = header_load(set->builder, set->cc, path, why);
    if (api)
        set->each[set->count++] =
            (tuned_header){text_format("%s", path), api, result_beside(path), shape};
    return api != NULL;
}

bool header_set_load(header_set *set, const char *paths, failure *why) {
    AUTO_FREE char *list = text_format("%s", paths);
    for (char *rest = list; rest;)
        if (!add_header(set, strsep(&rest, ","), NULL, why))
            return false;
    return true;
}

static bool is_tuned_as(const cell *one, const bench_shape *shape) {
    const bench_shape *own = one->op->bench->shapes;
    while (strcmp(own->name, one->shape->tuned_as ? one->shape->tuned_as : one->shape->name) != 0)
        own++;
    return own == shape;
}

static bool has_problem(const json *result, const cell *one) {
    const json *key = json_get(one->problems.each->record, "key");
    FOR_EACH_ITEM (stored, json_get(result, "problems"))
        if (json_equal(json_get(stored, "key"), key))
            return true;
    return false;
}

static bool serves(const tuned_header *header, const cell *one) {
    if (header->shape)
        return is_tuned_as(one, header->shape);
    if (has_problem(header->result, one))
        return true;
    static model tuned_for = {.rope_count = 1};
    const rope_spec given = header->api->model_spec(0), *wanted = &one->model->ropes[0].spec;
    const rope_spec *spec = &tuned_for.ropes[0].spec;
    tuned_for.ropes[0].spec = rope_with_defaults(&given);
    return one->op->applies(&tuned_for) && spec->head_dim == wanted->head_dim &&
           spec->rotary_dim == wanted->rotary_dim;
}

int headers_for(const header_set *set, const cell *one, const tuned_header **found) {
    int count = 0;
    for (const tuned_header *each = set->each; each < set->each + set->count; each++)
        if (serves(each, one))
            found[count++] = each;
    return count;
}

const tuned_header *untuned_header_for(const header_set *set, const cell *one) {
    for (const tuned_header *each = set->each; each < set->each + set->count; each++)
        if (each->shape ? each->shape == one->op->bench->shapes : !serves(each, one))
            return each;
    return NULL;
}

/* What a shape's header must have been tuned for. */
typedef struct {
    json *values[3]; /* for --ops, and for each of the operation's two options */
    bool converted, covered;
} needs;

static needs needs_of(const bench_shape *shape, const cell_list *cells, const json *result) {
    needs all = {{json_new_list(), json_new_list(), json_new_list()}, false, true};
    for (const cell *one = cells->each; one < cells->each + cells->count; one++) {
        if (!is_tuned_as(one, shape) &&
            !(cell_is(one, "untuned") && shape == one->op->bench->shapes))
            continue;
        json_append_once(all.values[0], cell_word(one));
        json_append_once(all.values[1], one->fields[CELL_FIRST_OPTION]);
        json_append_once(all.values[2], one->fields[CELL_SECOND_OPTION]);
        all.converted |= model_layout_is_overridden(one->model);
        all.covered &= !is_tuned_as(one, shape) || has_problem(result, one);
    }
    return all;
}

static bool is_fresh(const json *result, const compiler *cc, const json *machine,
                     const json *version) {
    const json *then = json_get(result, "host");
    return json_equal(json_get(result, "templates"), json_get(version, "templates")) &&
           json_text_is(json_at(json_get(result, "compilers"), 0), "version", cc->version) &&
           json_equal(json_get(then, "cpu"), json_get(machine, "cpu")) &&
           json_equal(json_get(then, "microarchitecture"), json_get(machine, "microarchitecture"));
}

static bool run_tuner(const bench_plan *plan, const bench_shape *shape, const needs *wanted,
                      const compiler *cc, tuning how, failure *why) {
    const char *const names[] = {"ops", plan->options[0], plan->options[1]};
    AUTO_FREE char *flags = text_format("%s", shape->model);
    double budget = how.seconds;
    for (int i = 0; i < COUNT_OF(names) && names[i]; i++) {
        budget *= json_length(wanted->values[i]);
        text_append(&flags, " --%s", names[i]);
        for (int j = 0; j < json_length(wanted->values[i]); j++)
            text_append(&flags, "%c%s", j ? ',' : '=', json_text(json_at(wanted->values[i], j)));
    }
    const bool one_layout = json_length(wanted->values[2]) == 1;
    text_append(&flags, " --budget=%g%s", budget + 10,
                wanted->converted && one_layout ? " --converted-weights" : "");
    progress_note("tuning %s: %s", shape->name, flags);
    child tuner = {.argv = {ROPETUNE_PROGRAM, "tune", "--cc", cc->command, "--out", how.folder,
                            "--cache", how.cache},
                   .seconds = budget + SPARE_SECONDS};
    add_words(flags, (char **)tuner.argv, how.cache ? 8 : 6);
    return child_run(&tuner, "tuning failed", why);
}

static bool add_shape(header_set *set, const bench_plan *plan, const bench_shape *shape,
                      const cell_list *cells, const json *version, tuning how, failure *why) {
    AUTO_FREE char *folder = text_format("%s/%s", how.folder, shape->name);
    AUTO_FREE char *path = text_format("%s/" HEADER_FILE, folder);
    AUTO_JSON json *result = result_beside(path);
    const needs wanted = needs_of(shape, cells, result);
    const bool ready =
        wanted.covered && access(path, R_OK) == 0 && is_fresh(result, set->cc, how.host, version);
    how.folder = folder;
    const bool done = !json_length(wanted.values[0]) ||
                      ((ready || run_tuner(plan, shape, &wanted, set->cc, how, why)) &&
                       add_header(set, path, shape, why));
    for (int i = 0; i < COUNT_OF(wanted.values); i++)
        json_free(wanted.values[i]);
    return done;
}

bool header_set_tune(header_set *set, const cell_list *cells, tuning how, failure *why) {
    AUTO_JSON json *version = generator_manifest(set->builder, "version", json_new_map(), why);
    bool done = version != NULL;
    for (int op = 0; op < OPERATION_COUNT; op++) {
        const bench_plan *plan = operations[op]->bench;
        for (int i = 0; done && plan && plan->shapes[i].name; i++)
            done = add_shape(set, plan, &plan->shapes[i], cells, version, how, why);
    }
    return done;
}
