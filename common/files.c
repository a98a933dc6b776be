#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

enum { OPEN_FOLDERS_IN_WALK = 16 };

/* Returns an errno value. A file's stated size is only a hint: /proc gives none, and files grow. */
static int read_to_end(int fd, size_t max_size, uint8_t **data, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return errno;
    if (S_ISREG(status.st_mode) && (size_t)status.st_size > max_size)
        return EFBIG;
    size_t capacity = (S_ISREG(status.st_mode) && status.st_size ? (size_t)status.st_size : 4096) + 2;
    *data = must_alloc(capacity, 1);
    while (*size <= max_size) {
        *data = must_reserve(*data, &capacity, *size + 2, 1);
        ssize_t got = read(fd, *data + *size, capacity - *size - 1);
        if (got == 0) {
            (*data)[*size] = 0;
            return 0;
        }
        if (got < 0 && errno != EINTR)
            return errno;
        *size += got > 0 ? (size_t)got : 0;
    }
    return EFBIG;
}

bool file_read(const char *path, size_t max_size, uint8_t **data, size_t *size, struct err *err)
{
    *data = NULL;
    *size = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_errno(err, errno, "read %s", path);
    int code = read_to_end(fd, max_size, data, size);
    close(fd);
    if (code == 0)
        return true;
    free(*data);
    *data = NULL;
    *size = 0;
    return err_errno(err, code, "read %s", path);
}

static bool write_all(int fd, struct bytes content)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t wrote = write(fd, content.data + done, content.size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

static bool sync_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool synced = fsync(fd) == 0;
    close(fd);
    return synced;
}

bool file_replace(const char *path, struct bytes content, mode_t mode, enum durability durability,
                  struct err *err)
{
    const char *slash = strrchr(path, '/');
    char *folder = slash ? must_copy(path, (size_t)(slash - path) + 1) : must_format("./");
    char *temporary = must_format("%s.partial-XXXXXX", folder);
    bool synced = durability == WRITE_SYNCED;
    int fd = mkostemp(temporary, O_CLOEXEC);
    bool ok = fd >= 0 && fchmod(fd, mode) == 0 && write_all(fd, content) && (!synced || fsync(fd) == 0) &&
              rename(temporary, path) == 0 && (!synced || sync_folder(folder));
    if (!ok)
        err_record(err, errno, "write %s", path);
    if (fd >= 0) {
        close(fd);
        if (!ok)
            unlink(temporary);
    }
    free(temporary);
    free(folder);
    return ok;
}

static bool make_one_folder(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        return true;
    int code = errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    errno = code == EEXIST ? ENOTDIR : code;
    return false;
}

bool folder_create(const char *path, mode_t mode, struct err *err)
{
    char *partial = must_format("%s", path);
    bool ok = true;
    for (char *slash = strchr(partial + (partial[0] == '/'), '/'); ok && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = make_one_folder(partial, mode);
        *slash = '/';
    }
    ok = (ok && make_one_folder(partial, mode)) || err_errno(err, errno, "create the folder %s", path);
    free(partial);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

bool folder_remove(const char *path, struct err *err)
{
    if (nftw(path, remove_entry, OPEN_FOLDERS_IN_WALK, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT)
        return true;
    return err_errno(err, errno, "remove %s", path);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool folder_list(const char *path, struct name_list *list, struct err *err)
{
    *list = (struct name_list){0};
    DIR *folder = opendir(path);
    if (!folder)
        return err_errno(err, errno, "list %s", path);
    size_t capacity = 0;
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        list->names = must_reserve(list->names, &capacity, list->count + 1, sizeof *list->names);
        list->names[list->count++] = must_format("%s", entry->d_name);
    }
    int code = errno;
    closedir(folder);
    if (code) {
        name_list_free(list);
        return err_errno(err, code, "list %s", path);
    }
    if (list->count)
        qsort(list->names, list->count, sizeof *list->names, compare_names);
    return true;
}

void name_list_free(struct name_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct name_list){0};
}
