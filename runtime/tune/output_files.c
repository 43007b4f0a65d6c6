#include "tune/output_files.h"

#include "base/progress.h"
#include "base/text.h"
#include "tune/settings.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const file_names[] = {HEADER_FILE, RESULT_FILE, REPORT_FILE};

/* The type of what has that name in the folder, or 0. */
static mode_t type_of(const char *folder, const char *name) {
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    struct stat status;
    const mode_t type = lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
    return type;
}

bool output_files_open(output_files *files, const char *folder, failure *why) {
    files->folder = folder;
    /* Otherwise one rename could succeed and the next fail. */
    for (int i = 0; i < COUNT_OF(file_names); i++)
        if (type_of(folder, file_names[i]) == S_IFDIR)
            return fail(why, FAILED_RUN, "%s/%s: is a folder; remove it, or use --out", folder,
                        file_names[i]);
    if (!scratch_open(&files->staging, folder, why))
        return false;
    files->header = text_format("%s/" HEADER_FILE, files->staging.path);
    files->result = text_format("%s/" RESULT_FILE, files->staging.path);
    return true;
}

void output_files_close(output_files *files) {
    scratch_close(&files->staging);
    free(files->header);
    free(files->result);
}

static bool same_at(const json *a, const json *b, const char *key) {
    return json_equal(json_get(a, key), json_get(b, key));
}

static bool same_problem(const json *a, const json *b) {
    const json *cases = json_get(a, "cases"), *others = json_get(b, "cases");
    bool alike = same_at(a, b, "key") && json_length(cases) == json_length(others);
    for (int i = 0; i < json_length(cases); i++)
        alike &= same_at(json_at(cases, i), json_at(others, i), "size");
    return alike;
}

/* Whether a run repeats an earlier one: the same model, machine, compilers and problems. */
static bool repeats(const json *now, const json *then) {
    static const char *const settings_alike[] = {"tokens", "threads", "max_isa", "budget",
                                                 "prefix"};
    const json *problems = json_get(now, "problems"), *earlier = json_get(then, "problems");
    bool alike = same_at(now, then, "model") && same_at(now, then, "host") &&
                 json_length(problems) == json_length(earlier);
    for (int i = 0; i < COUNT_OF(settings_alike); i++)
        alike &= same_at(json_get(now, "settings"), json_get(then, "settings"), settings_alike[i]);
    for (int i = 0; i < json_length(problems); i++)
        alike &= same_problem(json_at(problems, i), json_at(earlier, i));
    for (int i = 0; i < MAX_COMPILERS; i++)
        alike &= same_at(json_at(json_get(now, "compilers"), i),
                         json_at(json_get(then, "compilers"), i), "version");
    return alike;
}

/* A new string: a name that is not taken, such as OUT/earlier/llama-3.1-8b-1. */
static char *archive_name(const char *folder, const json *earlier) {
    const char *model_name = json_text_at(json_get(earlier, "model"), "name");
    char name[64];
    snprintf(name, sizeof name, "%s", isalnum((unsigned char)*model_name) ? model_name : "run");
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) || *letter == '.' ? *letter : '-';
    char *path = text_format("%s/earlier/%s-1", folder, name);
    for (int number = 2; access(path, F_OK) == 0; number++) {
        free(path);
        path = text_format("%s/earlier/%s-%d", folder, name, number);
    }
    return path;
}

static bool move(const char *from_folder, const char *to_folder, const char *name, failure *why) {
    AUTO_FREE char *from = text_format("%s/%s", from_folder, name),
                   *to = text_format("%s/%s", to_folder, name);
    return rename(from, to) == 0 || errno == ENOENT ||
           fail(why, FAILED_RUN, "%s: cannot move it: %s", from, strerror(errno));
}

/* A report belongs to its result, so it too would be lost. */
static bool keep_earlier_run(const char *folder, const json *result, failure *why) {
    AUTO_FREE char *path = text_format("%s/" RESULT_FILE, folder);
    AUTO_JSON json *earlier = json_load(path, MAX_RESULT_BYTES, &(failure){0});
    const bool worth_keeping = type_of(folder, REPORT_FILE) ||
                               ((type_of(folder, HEADER_FILE) || type_of(folder, RESULT_FILE)) &&
                                !repeats(result, earlier));
    if (!worth_keeping)
        return true;
    AUTO_FREE char *archive = archive_name(folder, earlier);
    if (!folder_make(archive, why))
        return false;
    for (int i = 0; i < COUNT_OF(file_names); i++)
        if (!move(folder, archive, file_names[i], why))
            return false;
    progress_note("note: the earlier run's files are now in %s", archive);
    return true;
}

/* The lock keeps two runs from leaving one's header beside the other's result. */
bool output_files_publish(const output_files *files, const json *result, failure *why) {
    AUTO_FREE char *header = text_format("%s/" HEADER_FILE, files->folder);
    AUTO_FREE char *record = text_format("%s/" RESULT_FILE, files->folder);
    const int lock = open(files->folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    const bool done = keep_earlier_run(files->folder, result, why) &&
                      file_publish(files->header, header, why) &&
                      file_publish(files->result, record, why);
    close(lock);
    return done;
}
