/* uthash, and what it lacks. */
#pragma once

#include <uthash.h>

/* Empties a table whose handle is `hh`, and passes each member to `release`. */
#define HASH_FREE_ALL(table, release)                                                                        \
    do {                                                                                                     \
        __typeof__(table) member_ = (table);                                                                 \
        HASH_CLEAR(hh, table);                                                                               \
        for (__typeof__(table) next_; member_; member_ = next_) {                                            \
            next_ = member_->hh.next;                                                                        \
            (release)(member_);                                                                              \
        }                                                                                                    \
    } while (0)
