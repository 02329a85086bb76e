/* What users and accounts have held lately, against their shares. Only those with jobs are compared. */
#pragma once

#include "base/units.h"
#include "core/site_policy.h"

/* GPUs and CPUs times seconds, with older use fading. */
typedef struct {
    double gpu_s, cpu_s;
    double gpus, cpus; /* that are held now */
    Millis time;
} Use;

/* Brings it up to a later time. */
void use_advance(Use *use, Millis time, uint32_t half_life_s);
void use_add(Use *use, Use more, uint32_t half_life_s);
/* Of a job that has started, as of its end or of `now`. */
Use use_of_run(const Job *job, Millis now, uint32_t half_life_s);

/* An account, or a user under one. */
typedef struct Standing {
    struct Standing *parent;
    const char *account, *user; /* `user` is "" for an account */
    uint32_t shares;
    size_t busy; /* a user's unfinished jobs, or an account's children that have some */
    Use use;
    Use busy_use; /* of those children together */
    uint64_t busy_shares;
    UT_hash_handle hh;
    char key[];
} Standing;

typedef struct {
    Standing *standings;
    uint32_t half_life_s;
} Standings;

/* A user's lasts as long as the table. */
Standing *standing_of(Standings *table, const Site *site, const char *user, const char *account);
/* `change` is 1 for a job that is unfinished from now on, and -1 once it has finished. */
void standing_count(const Standings *table, Standing *user, int change);
/* To the user and the accounts above. */
void standing_add(const Standings *table, Standing *user, Use use);
/* From 1 for no use towards 0, and a half for just its share. */
double standing_factor(const Standings *table, const Standing *standing, Millis now);

void standings_reconfigure(Standings *table, const Site *site);
void standings_destroy(Standings *table);
