/* The tables, as the steps that build them. A store's format is the number of steps it has had. */
#pragma once

#include "store/store.h"

MUST_CHECK bool schema_upgrade(Store *store, bool may_create, Error *error);
