/* What moves a job in the order: its age, its owner's fair share, its time limit, its queue and its quality
 * of service. Each is worth some time of waiting, and all but age are bounded, so every job comes first in
 * the end. */
#pragma once

#include "core/fair_share.h"
#include "core/rank.h"

/* Where a job is to run, and as what. */
typedef struct {
    const Queue *queue; /* NULL if it is gone */
    const Qos *qos;
    const Reservation *reservation;
} Terms;

Terms terms_of(const Site *site, const Request *request, const char *queue);

/* Each is time by which it goes ahead. */
typedef struct {
    Millis fair_share, brevity;
} Credit;

Millis fair_share_credit(const Site *site, const Standings *standings, const Standing *owner, Millis now);
Millis brevity_credit(const Site *site, Millis span);
Millis most_brevity_credit(const Site *site);

/* `since` is when its age counts from. */
Rank rank_of(const Job *job, Terms terms, Credit credit, Millis since);
Priority priority_of(const Job *job, Terms terms, Credit credit, Millis since, Millis now);
