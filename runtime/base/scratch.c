#include "base/scratch.h"

#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define STEM ".ropetune-"

/* A live run holds a lock on a file in its folder; unlike a folder's, that works over NFS too. */
static int open_lock(const char *folder, const char *name, int flags) {
    char *path = text_format("%s/%s", folder, name);
    const int lock = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    free(path);
    return lock;
}

static void remove_abandoned(const char *parent) {
    DIR *entries = opendir(parent);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (strncmp(entry->d_name, STEM, strlen(STEM)) != 0)
            continue;
        char *path = text_format("%s/%s", parent, entry->d_name);
        const int lock = open_lock(path, "lock", 0);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            folder_remove(path);
        if (lock >= 0)
            close(lock);
        free(path);
    }
    if (entries)
        closedir(entries);
}

bool scratch_open(scratch *folder, const char *parent, failure *why) {
    if (!folder_make(parent, why))
        return false;
    remove_abandoned(parent);
    char *pattern = text_format("%s/" STEM "XXXXXX", parent);
    folder->path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    free(pattern);
    folder->lock = folder->path ? open_lock(folder->path, "unlocked", O_CREAT) : -1;
    if (folder->lock < 0)
        return fail(why, FAILED_RUN, "%s: cannot write in this folder: %s", parent,
                    strerror(errno));

    /* The file gets its name only once it is locked, so no other run finds it free. */
    char *from = text_format("%s/unlocked", folder->path);
    char *to = text_format("%s/lock", folder->path);
    if (flock(folder->lock, LOCK_EX) == 0)
        rename(from, to);
    free(from);
    free(to);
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
