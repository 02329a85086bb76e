/* The page's data. docs/web.md describes it. */
#pragma once

#include "web/history.h"

json_t *state_json(const Overview *overview, const History *history, Millis interval);
