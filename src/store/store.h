/* The controller's rows, in SQLite or PostgreSQL. A commit is on the disk when it returns. A Store is one
 * connection, for one thread at a time. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "store.pb-c.h"

typedef struct Store Store;

/* A place is a file's path, or the URL of a database that several controllers can share. */
bool store_is_shared(const char *place);
/* Without any password. */
const char *store_label(Arena *arena, const char *place);

/* Refuses a damaged store, and as OUTDATED one from a newer Roster. It opens every file that it will need, so
 * the process may give up its rights afterwards. */
MUST_CHECK Store *store_open(const char *place, bool may_create, Error *error);
void store_close(Store *store);
/* Work that is best done beside the commits, on a connection of its own. The log starts afresh only when a
 * commit finds all of it tidied. */
MUST_CHECK bool store_tidy(Store *store, uint64_t *log_pages, Error *error);
/* Syncs what has been tidied so far, which would otherwise fall to whoever tidies the last of it. */
MUST_CHECK bool store_flush(Store *store, Error *error);

/* Starts a new epoch, after which the commits of every earlier one fail, and keeps other claims out for
 * `lease` by the database's clock. The epoch is 0 if another's lease has yet to end. */
MUST_CHECK bool store_claim(Store *store, Millis lease, uint64_t *epoch, Error *error);
/* The epoch becomes 0 if another has begun. A lease of 0 lets the next claim in at once. */
MUST_CHECK bool store_renew(Store *store, Millis lease, uint64_t *epoch, Error *error);
/* Notes a controller's address under a name of its own, and gives those of all that have lately done so. */
MUST_CHECK bool store_enlist(Store *store, const char *name, const char *address, Arena *arena,
                             Strings *addresses, Error *error);

/* This connection commits in that epoch from now on. No commit whose outcome was unknown is still under way.
 */
MUST_CHECK bool store_tenure(Store *store, uint64_t epoch, Tenure *tenure, Error *error);
/* Passes everything but history, a row at a time: the configuration, nodes, blobs, then jobs by id. */
typedef bool RowVisitor(void *context, const Rows *rows, Error *error);
MUST_CHECK bool store_load(Store *store, RowVisitor *visit, void *context, Error *error);

/* Rows in a form that points to nothing outside its arena. */
typedef struct {
    struct Change *items;
    size_t count;
} Changes;

Changes store_encode(Arena *arena, const Rows *rows);
/* A commit that fails may have been made all the same. */
MUST_CHECK bool store_commit(Store *store, Changes changes, Error *error);
/* Whether there is room to write again. */
MUST_CHECK bool store_try_writing(Store *store, Error *error);

/* Jobs come by id, if the ids are ascending. The work for one page of history is bounded. */
MUST_CHECK Rows *store_search(Store *store, Arena *arena, const Search *search, Error *error);

/* The epoch is 0 if no controller has used it. */
MUST_CHECK bool store_peek(Store *store, Tenure *tenure, Error *error);
/* All of it as of one moment, into a store that no controller has used. */
MUST_CHECK bool store_copy(Store *from, Store *to, Error *error);
/* Sets its runs apart from all that began after it was copied, and has its ids go on from `last_job`. */
MUST_CHECK bool store_reincarnate(Store *store, uint64_t last_job, Error *error);
