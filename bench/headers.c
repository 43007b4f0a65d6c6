#include "headers.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/text.h"
#include "candidates/generator.h"
#include "lib/spec.h"
#include "tune/settings.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RESULT_BYTES = 256 << 20, SPARE_SECONDS = 600 };

/* Cuts `text` at its spaces, appends the words to `words`, and returns the new count. */
static int add_words(char *text, char **words, int count) {
    while (text)
        words[count++] = strsep(&text, " ");
    return count;
}

static model *load_model(const shape *which, failure *why) {
    char *text = text_format("%s", which->model), *words[CHILD_MAX_WORDS];
    options flags;
    model *loaded = NULL;
    if (options_parse(&flags, add_words(text, words, 0), words,
                      (const option_info *const[]){model_options, NULL}, why))
        loaded = model_load(flags.operand_count ? flags.operands[0] : NULL, &flags, why);
    options_free(&flags);
    free(text);
    if (loaded && which->q_heads) {
        loaded->ropes[0].spec.q_heads = which->q_heads;
        loaded->ropes[0].spec.kv_heads = which->kv_heads;
    }
    return loaded;
}

bool shelf_open(header_shelf *shelf, const workshop *shop, const compiler *cc, failure *why) {
    *shelf = (header_shelf){.shop = shop, .cc = cc};
    for (int i = 0; i < SHAPE_COUNT; i++)
        if (!(shelf->models[i] = load_model(&shapes[i], why)))
            return false;
    return true;
}

void shelf_close(header_shelf *shelf) {
    for (int i = 0; i < SHAPE_COUNT; i++)
        model_free(shelf->models[i]);
    for (int i = 0; i < shelf->count; i++) {
        free(shelf->headers[i].path);
        json_free(shelf->headers[i].result);
    }
}

static json *result_beside(const char *header) {
    char *folder = text_format("%s", header);
    char *path = text_format("%s/" RESULT_FILE, dirname(folder));
    json *result = json_load(path, MAX_RESULT_BYTES, &(failure){0});
    free(folder), free(path);
    return result;
}

static bool add_header(header_shelf *shelf, const char *path, failure *why) {
    if (shelf->count == MAX_HEADERS)
        return fail(why, FAILED_INPUT, "--header: give at most %d headers", MAX_HEADERS);
    const header_api *api = header_load(shelf->shop, shelf->cc, path, why);
    if (api)
        shelf->headers[shelf->count++] =
            (tuned_header){text_format("%s", path), api, result_beside(path)};
    return api != NULL;
}

bool shelf_take(header_shelf *shelf, const char *paths, failure *why) {
    char *list = text_format("%s", paths), *rest = list;
    bool done = true;
    while (done && rest)
        done = add_header(shelf, strsep(&rest, ","), why);
    free(list);
    return done;
}

int shelf_fitting(const header_shelf *shelf, int shape_index, const tuned_header **found) {
    const rope_spec *wanted = &shelf->models[shape_index]->ropes[0].spec;
    int count = 0;
    for (const tuned_header *each = shelf->headers; each < shelf->headers + shelf->count; each++) {
        const rope_spec given = each->api->model_spec(0), spec = rope_with_defaults(&given);
        if (rope_is_alibi(wanted) ? rope_is_alibi(&spec)
                                  : !rope_is_alibi(&spec) && spec.head_dim == wanted->head_dim &&
                                        spec.rotary_dim == wanted->rotary_dim)
            found[count++] = each;
    }
    return count;
}

static bool says(const json *map, const char *key, const char *text) {
    return strcmp(json_text(json_get(map, key)), text) == 0;
}

static rope_op tuned_op(const cell *one) {
    const rope_op op = job_op(one->kind);
    return op == ROPE_OP_ROTATE && one->memory == MEMORY_MALLOC ? ROPE_OP_UNALIGNED : op;
}

static bool covers(const json *result, const cell *one) {
    const json *problems = json_get(result, "problems");
    for (int i = 0; i < json_length(problems); i++) {
        const json *problem = json_at(problems, i);
        if (says(problem, "op", op_names[tuned_op(one)]) &&
            says(problem, "dtype", dtype_names[one->dtype]) &&
            says(problem, "layout", layout_names[one->layout]))
            return true;
    }
    return false;
}

/* What one shape's header must have been tuned for: bit sets of the enums' values. */
typedef struct {
    unsigned ops, dtypes, layouts;
    bool covered;
} needs;

static needs needs_of(int shape_index, const cell *cells, int count, const json *result) {
    needs all = {.covered = true};
    for (const cell *one = cells; one < cells + count; one++)
        if (shape_header(one->shape) == shape_index ||
            (shape_index == 0 && one->kind == JOB_UNTUNED)) {
            all.ops |= 1U << tuned_op(one);
            all.dtypes |= 1U << one->dtype;
            all.layouts |= 1U << one->layout;
            all.covered &= covers(result, one);
        }
    return all;
}

static bool is_fresh(const json *result, const compiler *cc, const json *host,
                     const char *templates) {
    const json *then = json_get(result, "host");
    return says(result, "templates", templates) &&
           says(json_at(json_get(result, "compilers"), 0), "version", cc->version) &&
           says(then, "cpu", json_text(json_get(host, "cpu"))) &&
           says(then, "microarchitecture", json_text(json_get(host, "microarchitecture")));
}

/* A new string: the option, with the chosen names as its value. */
static char *list_option(const char *option, unsigned chosen, const char *const *names) {
    char *text = text_format("--%s", option);
    for (int i = 0, listed = 0; chosen >> i; i++)
        if (chosen >> i & 1) {
            char *longer = text_format("%s%c%s", text, listed++ ? ',' : '=', names[i]);
            free(text);
            text = longer;
        }
    return text;
}

static bool run_tuner(const shape *which, needs wanted, const char *folder, const compiler *cc,
                      tuning how, failure *why) {
    const double budget = how.seconds * __builtin_popcount(wanted.ops) *
                          __builtin_popcount(wanted.dtypes) * __builtin_popcount(wanted.layouts);
    char *texts[] = {text_format("%s", which->model),
                     list_option("ops", wanted.ops, op_names),
                     list_option("dtype", wanted.dtypes, dtype_names),
                     list_option("layout", wanted.layouts, layout_names),
                     text_format("--budget=%g", budget + 10),
                     text_format("--cc=%s", cc->command),
                     text_format("--out=%s", folder),
                     how.cache ? text_format("--cache=%s", how.cache) : NULL};
    child tuner = {.argv = {ROPETUNE_PROGRAM, "tune"}, .seconds = budget + SPARE_SECONDS};
    const int words = add_words(texts[0], (char **)tuner.argv, 2);
    memcpy(tuner.argv + words, texts + 1, sizeof texts - sizeof *texts);
    progress_note("tuning %s: %s %s %s %s", which->name, texts[1], texts[2], texts[3], texts[4]);
    const bool done = child_run(&tuner, "tuning failed", why);
    for (int i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    return done;
}

bool shelf_tune(header_shelf *shelf, const cell *cells, int count, tuning how, failure *why) {
    json *version = generator_manifest(shelf->shop, "version", json_new_map(), why);
    const char *templates = json_text(json_get(version, "templates"));
    bool done = version != NULL;
    for (int i = 0; done && i < SHAPE_COUNT; i++) {
        char *folder = text_format("%s/%s", how.folder, shapes[i].name);
        char *path = text_format("%s/" HEADER_FILE, folder);
        json *result = result_beside(path);
        const needs wanted = needs_of(i, cells, count, result);
        const bool ready = wanted.covered && access(path, R_OK) == 0 &&
                           is_fresh(result, shelf->cc, how.host, templates);
        if (wanted.ops)
            done = (ready || run_tuner(&shapes[i], wanted, folder, shelf->cc, how, why)) &&
                   add_header(shelf, path, why);
        json_free(result);
        free(folder), free(path);
    }
    json_free(version);
    return done;
}
