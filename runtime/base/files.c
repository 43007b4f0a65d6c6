#include "base/files.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_read(const char *path, size_t max_bytes, size_t *length, failure *why) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        fail(why, FAILED_INPUT, "%s: cannot read it: %s", path, strerror(errno));
        return NULL;
    }
    char *bytes = memory_checked(malloc(max_bytes + 2)); /* untouched pages cost nothing */
    const size_t count = fread(bytes, 1, max_bytes + 1, file);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error || count > max_bytes) {
        if (error)
            fail(why, FAILED_INPUT, "%s: cannot read it: %s", path, strerror(error));
        else
            fail(why, FAILED_INPUT, "%s: larger than the limit of %zu KiB; is it the right file?",
                 path, max_bytes >> 10);
        free(bytes);
        return NULL;
    }
    bytes[count] = '\0';
    if (length)
        *length = count;
    return memory_checked(realloc(bytes, count + 1));
}

static bool cannot_write(const char *path, failure *why) {
    return fail(why, FAILED_RUN, "%s: cannot write it: %s", path, strerror(errno));
}

bool file_write(const char *path, const char *text, failure *why) {
    FILE *file = fopen(path, "wbe");
    if (!file)
        return cannot_write(path, why);
    const bool written = fputs(text, file) >= 0;
    return (fclose(file) == 0 && written) || cannot_write(path, why);
}

bool file_publish(const char *from, const char *to, failure *why) {
    const int file = open(from, O_RDONLY | O_CLOEXEC);
    const bool done =
        (file >= 0 && fsync(file) == 0 && rename(from, to) == 0) || cannot_write(to, why);
    if (file >= 0)
        close(file);
    return done;
}

bool folder_make(const char *path, failure *why) {
    char *prefix = text_format("%s/", path);
    bool made = true;
    for (char *slash = strchr(prefix + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            made =
                fail(why, FAILED_RUN, "%s: cannot create the folder: %s", prefix, strerror(errno));
        *slash = '/';
    }
    free(prefix);
    return made;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }
