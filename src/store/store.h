/* The controller's rows, in SQLite. A commit is on the disk when it returns. */
#pragma once

#include "base/error.h"
#include "store.pb-c.h"

typedef struct Store Store;

/* Makes the store if there is none. Refuses a damaged one, or one from a newer Roster. It opens
 * every file it will need, so the process may give up its rights afterwards. */
MUST_CHECK Store *store_open(const char *path, Error *error);
void store_close(Store *store);

/* Starts a new epoch, after which the commits of every earlier controller fail. */
MUST_CHECK bool store_take_over(Store *store, Error *error);
MUST_CHECK bool store_tenure(Store *store, Tenure *tenure, Error *error);

/* Passes everything but history, a row at a time: the configuration, nodes, blobs, then jobs by id. */
typedef bool RowVisitor(void *context, const Rows *rows, Error *error);
MUST_CHECK bool store_load(Store *store, RowVisitor *visit, void *context, Error *error);

MUST_CHECK bool store_commit(Store *store, const Rows *rows, Error *error);

/* Jobs come by id, if the ids are ascending. The work for one page of history is bounded. */
MUST_CHECK Rows *store_search(Store *store, Arena *arena, const Search *search, Error *error);
