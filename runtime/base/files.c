#include "base/files.h"

#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

bool file_finish(FILE *file, const char *path, failure *why) {
    const bool written = file && !ferror(file);
    return (file && fclose(file) == 0 && written) || cannot_write(path, why);
}

bool file_write(const char *path, const char *text, failure *why) {
    FILE *file = fopen(path, "wbe");
    if (file)
        fputs(text, file);
    return file_finish(file, path, why);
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
    AUTO_FREE char *prefix = text_format("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return fail(why, FAILED_RUN, "%s: cannot create the folder: %s", prefix,
                        strerror(errno));
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

#define STEM ".ropetune-"

/* A live run holds a lock on a file in its folder; unlike a folder's, that works over NFS too. */
static int open_lock(const char *folder, const char *name, int flags) {
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    return open(path, O_RDWR | O_CLOEXEC | flags, 0600);
}

static void remove_abandoned(const char *parent) {
    DIR *entries = opendir(parent);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (strncmp(entry->d_name, STEM, strlen(STEM)) != 0)
            continue;
        AUTO_FREE char *path = text_format("%s/%s", parent, entry->d_name);
        const int lock = open_lock(path, "lock", 0);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            folder_remove(path);
        if (lock >= 0)
            close(lock);
    }
    if (entries)
        closedir(entries);
}

bool scratch_open(scratch *folder, const char *parent, failure *why) {
    if (!folder_make(parent, why))
        return false;
    remove_abandoned(parent);
    AUTO_FREE char *pattern = text_format("%s/" STEM "XXXXXX", parent);
    folder->path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    folder->lock = folder->path ? open_lock(folder->path, "unlocked", O_CREAT) : -1;
    if (folder->lock < 0)
        return fail(why, FAILED_RUN, "%s: cannot write in this folder: %s", parent,
                    strerror(errno));

    /* The file gets its name only once it is locked, so no other run finds it free. */
    AUTO_FREE char *from = text_format("%s/unlocked", folder->path);
    AUTO_FREE char *to = text_format("%s/lock", folder->path);
    if (flock(folder->lock, LOCK_EX) == 0)
        rename(from, to);
    return true;
}

void scratch_close(scratch *folder) {
    if (!folder->path)
        return;
    if (folder->lock >= 0)
        close(folder->lock);
    folder_remove(folder->path);
    free(folder->path);
    folder->path = NULL;
}
