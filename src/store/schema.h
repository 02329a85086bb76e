/* The tables, as the steps that build them. A store's version is the number of steps it has had. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

MUST_CHECK bool schema_upgrade(sqlite3 *database, Error *error);
