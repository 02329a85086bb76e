/* The parts of a site that say who may run what: accounts, users, qualities of service and reservations. */
#pragma once

#include "core/site.h"

/* The queues must have been added. */
MUST_CHECK bool site_resolve_policy(Site *site, Error *error);

/* "" if the user has none. */
const char *site_default_account(const Site *site, const char *user);
/* NULL if there is none. */
const UserSettings *site_user(const Site *site, const char *user);
const Reservation *site_reservation(const Site *site, const char *name);
bool reservation_has_node(const Reservation *reservation, const char *name);

/* A script may name an account or a quality of service that the site has never declared. So that this is no
 * way round a limit or a share, the job then counts as one that names none. Neither is ever NULL. */
const SiteAccount *site_account(const Site *site, const char *user, const char *account);
const Qos *site_qos(const Site *site, const char *name);
