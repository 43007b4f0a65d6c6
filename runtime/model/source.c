#include "model/source.h"

#include "base/files.h"
#include "base/text.h"
#include "model/config.h"
#include "model/gguf.h"
#include "model/patterns.h"
#include "model/presets.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A config, or a model's only or first GGUF file, but not a vision projector's. */
static int is_model_file(const struct dirent *entry) {
    const char *name = entry->d_name;
    if (text_among(name, "config.json params.json"))
        return true;
    const bool later_part =
        pattern_matches("*-[0-9]*-of-[0-9]*.gguf", name) && !pattern_matches("*-00001-of-*", name);
    return pattern_matches("[!.]*.gguf", name) && !pattern_matches("*mmproj*", name) && !later_part;
}

static int gguf_first(const struct dirent **a, const struct dirent **b) {
    const int order =
        pattern_matches("*.json", (*a)->d_name) - pattern_matches("*.json", (*b)->d_name);
    return order ? order : alphasort(a, b);
}

static char *file_in_folder(const char *folder, failure *why) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_model_file, gguf_first);
    const int error = errno;
    char *path = NULL;
    AUTO_FREE char *in_pipeline = text_format("%s%stransformer/config.json", folder, slash);
    if (count < 0)
        fail(why, FAILED_INPUT, "%s: cannot read it: %s", folder, strerror(error));
    else if (count > 1) /* the forms can differ in layout */
        fail(why, FAILED_INPUT, "%s: holds both %s and %s; name the file that your engine loads",
             folder, entries[0]->d_name, entries[1]->d_name);
    else if (count == 1)
        path = text_format("%s%s%s", folder, slash, entries[0]->d_name);
    else if (access(in_pipeline, F_OK) == 0) /* as diffusers saves a model */
        path = text_format("%s", in_pipeline);
    else
        fail(why, FAILED_INPUT,
             "%s: holds no config.json, params.json or .gguf; name a model's folder", folder);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return path;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void read_config_text(reader *in, const char *text, size_t length) {
    AUTO_JSON json *root = config_parse(in, text, length);
    if (root)
        config_read(in, root);
}

static void read_config_file(reader *in) {
    size_t length = 0;
    AUTO_FREE char *text = file_read(in->file, CONFIG_MAX_BYTES, &length, in->why);
    in->failed = !text;
    if (text)
        read_config_text(in, text, length);
}

static void read_regular_file(reader *in) {
    char start[64] = "";
    FILE *file = fopen(in->file, "rbe");
    if (file) { /* otherwise the reader says why */
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    if (starts_with(start, "version https://git-lfs"))
        reader_refuse(in, "a Git LFS pointer, not the file itself; fetch it with `git lfs pull`");
    else if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"))
        reader_refuse(in, "saved as UTF-16, which is not JSON; save it as UTF-8");
    else if (start[strspn(start, " \t\r\n")] == '<')
        reader_refuse(in, "a web page, not the model's file; download the raw file");
    else if (pattern_matches("*.safetensors", in->file))
        reader_refuse(in, "holds only weights; name the config.json beside it");
    else if (starts_with(start, "GGUF") || pattern_matches("*.gguf", in->file))
        gguf_read(in);
    else
        read_config_file(in);
}

/* For a name that is neither a file nor a preset. */
static bool refuse_name(const char *name, int error, failure *why) {
    const char *slash = strrchr(name, '/');
    const char *near = preset_near(slash ? slash + 1 : name);
    const bool like_hub_id =
        slash && !pattern_matches("[./~]*", name) && !patterns_match("*.json *.gguf", name);
    fail(why, FAILED_INPUT, "%s: %s, and no preset has that name", name, strerror(error));
    if (like_hub_id)
        fail(why, FAILED_INPUT,
             "%s; if it is a model on a hub, download its config.json and name that file",
             why->text);
    if (!near)
        return fail(why, FAILED_INPUT, "%s; --help lists the presets", why->text);
    if (like_hub_id)
        return fail(why, FAILED_INPUT, "%s; the nearest preset is %s", why->text, near);
    return fail(why, FAILED_INPUT, "%s; did you mean %s?", why->text, near);
}

bool source_read(const char *source, const options *flags, model *into, char **file, failure *why) {
    const char *name = source ? source : DEFAULT_PRESET;
    struct stat status;
    const bool exists = source && stat(source, &status) == 0;
    const int error = errno;
    const char *preset = exists ? NULL : preset_config(name);
    if (!exists && !preset)
        return refuse_name(name, error, why);
    *file = exists && S_ISDIR(status.st_mode) ? file_in_folder(name, why) : text_format("%s", name);
    if (!*file)
        return false;

    reader in = reader_open(*file, flags, into, why);
    if (preset) {
        read_config_text(&in, preset, strlen(preset));
        text_copy_valid(into->name, sizeof into->name, name);
    } else if (stat(*file, &status) == 0 && S_ISREG(status.st_mode)) {
        read_regular_file(&in);
    } else {
        read_config_file(&in); /* a pipe can be read only once */
    }
    return reader_close(&in);
}
