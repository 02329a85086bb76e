/* Whole files and directories. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

void close_descriptor(const int *descriptor);

/* A descriptor that is closed when the enclosing block is left. */
#define DESCRIPTOR(name) __attribute__((cleanup(close_descriptor))) int name

/* A NUL follows the contents. More than `limit` bytes is an error. */
MUST_CHECK bool read_all(Arena *arena, int descriptor, size_t limit, Bytes *contents, Error *error);
MUST_CHECK bool read_file(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *error);

/* A short text file without the white space around it, or NULL if it cannot be read. */
char *read_value(Arena *arena, const char *path);

MUST_CHECK void *read_record(Arena *arena, const char *path, const ProtobufCMessageDescriptor *type,
                             Error *error);

/* What has been written to a non-blocking pipe so far, up to the length of an error. */
char *read_complaint(Arena *arena, int pipe);

/* A file in memory that holds the message, for a program's standard input; or -1. */
MUST_CHECK int message_as_file(const ProtobufCMessage *message, Error *error);

MUST_CHECK bool write_all(int descriptor, const void *data, size_t length);

typedef enum {
    SURVIVE_CRASH,
    SURVIVE_POWER_CUT
} Durability;

/* Readers see the old contents or the new, never a part. */
MUST_CHECK bool write_file(const char *path, Bytes contents, mode_t mode, Durability durability,
                           Error *error);

static inline Bytes bytes_of(const char *text)
{
    return (Bytes){strlen(text), (uint8_t *)text};
}

/* Makes `path` and its missing parents. Unless NULL, `made` gains each one, outermost first. */
MUST_CHECK bool make_directories(Arena *arena, const char *path, mode_t mode, Strings *made, Error *error);

/* Makes the missing directories of a file that is to be created. Returns a descriptor, or -1. */
MUST_CHECK int open_stream(const char *path, int flags, Error *error);

/* The entries' names in natural order, without those that start with a dot. */
MUST_CHECK bool list_directory(Arena *arena, const char *path, Strings *names, Error *error);

bool file_exists(const char *path);

/* `path` if it is absolute, otherwise `directory`/`path`. */
char *path_from(Arena *arena, const char *directory, const char *path);
char *path_parent(Arena *arena, const char *path);
MUST_CHECK char *current_directory(Arena *arena, Error *error);

/* Where the running program and its fellow commands are. */
MUST_CHECK char *program_directory(Arena *arena, Error *error);
