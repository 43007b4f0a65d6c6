#include "model/source.h"

#include "base/files.h"
#include "base/text.h"
#include "model/config.h"
#include "model/gguf.h"
#include "model/presets.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* A model's only or first GGUF file, and not a vision projector's. */
static int starts_gguf_model(const struct dirent *entry) {
    const char *name = entry->d_name;
    return *name != '.' && matches("*.gguf", name) && !matches("*mmproj*", name) &&
           (!matches("*-[0-9]*-of-[0-9]*.gguf", name) || matches("*-00001-of-*", name));
}

static char *file_in_folder(const char *folder, failure *why) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path = text_format("%s%sconfig.json", folder, slash);
    struct stat status;
    const bool has_config = lstat(path, &status) == 0;
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, starts_gguf_model, alphasort);
    if (count > 0 || !has_config) {
        free(path);
        path = NULL;
        if (count < 0)
            fail(why, FAILED_INPUT, "%s: cannot read it: %s", folder, strerror(errno));
        else if (count == 0)
            fail(why, FAILED_INPUT, "%s: holds no config.json or .gguf; name a model's folder",
                 folder);
        else if (count + has_config > 1) /* the two forms can differ in layout */
            fail(why, FAILED_INPUT,
                 "%s: holds both %s and %s; name the file that your engine loads", folder,
                 entries[0]->d_name, has_config ? "config.json" : entries[1]->d_name);
        else
            path = text_format("%s%s%s", folder, slash, entries[0]->d_name);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return path;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void read_config_text(reader *in, const char *text, size_t length) {
    json *root = json_parse(text, length, in->file, in->why);
    in->failed = !root;
    if (root)
        config_read(in, root);
    json_free(root);
}

static void read_config_file(reader *in) {
    size_t length = 0;
    char *text = file_read(in->file, CONFIG_MAX_BYTES, &length, in->why);
    in->failed = !text;
    if (text)
        read_config_text(in, text, length);
    free(text);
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
    else if (matches("*.safetensors", in->file))
        reader_refuse(in, "holds only weights; name the config.json beside it");
    else if (starts_with(start, "GGUF") || matches("*.gguf", in->file))
        gguf_read(in);
    else
        read_config_file(in);
}

bool source_read(const char *source, const options *flags, model *into, char **file, failure *why) {
    const char *name = source ? source : DEFAULT_PRESET;
    struct stat status;
    const bool exists = source && stat(source, &status) == 0;
    const int error = errno;
    const char *preset = exists ? NULL : preset_config(name);
    if (!exists && !preset) {
        const char *near = preset_near(name);
        return fail(why, FAILED_INPUT, "%s: %s, and no preset has that name; %s%s%s", name,
                    strerror(error), near ? "did you mean " : "--help lists them", near ? near : "",
                    near ? "?" : "");
    }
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
