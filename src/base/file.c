#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/units.h"

void close_descriptor(const int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = cause;
}

bool read_all(Arena *arena, int descriptor, size_t limit, Bytes *contents, Error *error)
{
    Text text = text_new(arena);
    char buffer[16384];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) != 0;) {
        if (got < 0)
            return fail(error, "%m");
        if (text.length + (size_t)got > limit)
            return fail(error, "it is over the limit of %zu MiB", limit / MIB);
        text_add_bytes(&text, buffer, (size_t)got);
    }
    *contents = (Bytes){text.length, (uint8_t *)text.data};
    return true;
}

bool read_file(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *error)
{
    DESCRIPTOR(file) = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail(error, "cannot read %s: %m", path);
    return read_all(arena, file, limit, contents, error) || fail_within(error, "cannot read %s", path);
}

char *read_value(Arena *arena, const char *path)
{
    Bytes contents;
    Error ignored;
    return read_file(arena, path, MIB, &contents, &ignored) ? trim((char *)contents.data) : NULL;
}

void *read_record(Arena *arena, const char *path, const ProtobufCMessageDescriptor *type, Error *error)
{
    Bytes contents;
    if (!read_file(arena, path, MAX_FRAME_BYTES, &contents, error))
        return NULL;
    void *record = message_unpack(arena, type, contents);
    return record ? record : fail_null(error, "%s is damaged", path);
}

bool write_all(int descriptor, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, (const char *)data + done, length - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool sync_parent(Arena *arena, const char *path)
{
    DESCRIPTOR(directory) = open(path_parent(arena, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory >= 0 && fsync(directory) == 0;
}

bool write_file(const char *path, Bytes contents, mode_t mode, Durability durability, Error *error)
{
    SCRATCH(scratch);
    bool synced = durability == SURVIVE_POWER_CUT;
    const char *draft = format(&scratch, "%s.new", path);
    DESCRIPTOR(file) = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    bool written = file >= 0 && write_all(file, contents.data, contents.len) &&
                   (!synced || fsync(file) == 0) && rename(draft, path) == 0 &&
                   (!synced || sync_parent(&scratch, path));
    return written || fail(error, "cannot write %s: %m", path);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool make_directories(Arena *arena, const char *path, mode_t mode, Strings *made, Error *error)
{
    if (is_directory(path))
        return true;
    if (strlen(path) >= PATH_MAX)
        return fail(error, "cannot make the directory %.80s...: its name is too long", path);
    const char *parent = path_parent(arena, path);
    if (!equal(parent, path) && !make_directories(arena, parent, mode, made, error))
        return false;
    if (mkdir(path, mode) == 0) {
        if (made)
            strings_add(arena, made, path);
        return true;
    }
    if (errno != EEXIST)
        return fail(error, "cannot make the directory %s: %m", path);
    return is_directory(path) || fail(error, "cannot make the directory %s: a file has that name", path);
}

bool list_directory(Arena *arena, const char *path, Strings *names, Error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return fail(error, "cannot list %s: %m", path);
    *names = (Strings){0};
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            strings_add(arena, names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

char *path_from(Arena *arena, const char *directory, const char *path)
{
    if (*path == '/')
        return copy_text(arena, path);
    while (after_prefix(path, "./"))
        path += 1 + strspn(path + 1, "/");
    if (!*path || equal(path, "."))
        return copy_text(arena, directory);
    size_t length = strlen(directory);
    return format(arena, "%s%s%s", directory, length && directory[length - 1] == '/' ? "" : "/", path);
}

char *path_parent(Arena *arena, const char *path)
{
    return dirname(copy_text(arena, path));
}

char *current_directory(Arena *arena, Error *error)
{
    char path[PATH_MAX];
    return getcwd(path, sizeof path) ? copy_text(arena, path)
                                     : fail_null(error, "cannot use the current directory: %m");
}

char *program_directory(Arena *arena, Error *error)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    if (length < 0)
        return fail_null(error, "cannot read /proc/self/exe: %m");
    return path_parent(arena, copy_bytes(arena, path, (size_t)length));
}

int message_as_file(const ProtobufCMessage *message, Error *error)
{
    SCRATCH(scratch);
    Bytes packed = message_pack(&scratch, message);
    int file = memfd_create(message->descriptor->short_name, MFD_CLOEXEC);
    if (file >= 0 && write_all(file, packed.data, packed.len) && lseek(file, 0, SEEK_SET) == 0)
        return file;
    error_set(error, REFUSAL__INVALID, "cannot make a file in memory: %m");
    close_descriptor(&file);
    return -1;
}

char *read_complaint(Arena *arena, int pipe)
{
    char text[sizeof(Error)];
    ssize_t length = read(pipe, text, sizeof text);
    return trim(copy_bytes(arena, text, (size_t)MAX(length, 0)));
}

int open_stream(const char *path, int flags, Error *error)
{
    SCRATCH(scratch);
    if (flags & O_CREAT && !make_directories(&scratch, path_parent(&scratch, path), 0777, NULL, error))
        return -1;
    int file = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    if (file < 0)
        error_set(error, REFUSAL__INVALID, "cannot open %s: %m", path);
    return file;
}
