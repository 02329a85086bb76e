/* Jobs that belong together: the records of an array, and a user's jobs of one name. */
#pragma once

#include <uthash.h>

#include "core/cluster.h"

typedef struct {
    LiveJob *first;   /* it has the array's id and tally, and leaves memory last */
    LiveJob *members; /* all in memory, by id */
    LiveJob *unfinished;
    uint64_t id;
    UT_hash_handle hh;
} Family;

typedef struct {
    LiveJob *unfinished; /* oldest first */
    uint32_t running;
    UT_hash_handle hh;
    char key[];
} Namesakes;

/* A job's place among them. */
typedef struct {
    Family *family;       /* or NULL */
    Namesakes *namesakes; /* NULL once it has ended */
    LiveJob *prev_member, *next_member, *prev_unfinished, *next_unfinished, *prev_namesake, *next_namesake;
} Kinship;

typedef struct {
    Family *families;
    Namesakes *namesakes;
} Kin;

/* NULL if no array in memory has that id. */
Family *kin_family(const Kin *kin, uint64_t id);

/* As it comes into memory and leaves it. An array's first record must come first. */
void kin_add(Kin *kin, LiveJob *job);
void kin_remove(Kin *kin, LiveJob *job);

/* As it becomes unfinished, and has ended for good. */
void kin_open(Kin *kin, LiveJob *job);
void kin_close(Kin *kin, LiveJob *job);

/* `change` is 1 when the job starts, and -1 when that run has ended. */
void kin_count(LiveJob *job, int change);

void kin_destroy(Kin *kin);

/* Notes in an array's first record whether those tasks have failed. */
void tally_mark(Arena *arena, Job *first, const Indexes *tasks, bool failed);
bool tally_failed(const Job *first, uint32_t index);
/* Makes a new job that asks for an array its first record. */
void kin_describe_array(Arena *arena, Job *job);
