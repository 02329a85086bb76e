/* The jobs in memory by their ids, which come in rising order. */
#pragma once

#include <stdint.h>

typedef struct LiveJob LiveJob;

typedef struct {
    struct Leaf *leaves;
} Register;

LiveJob *register_find(const Register *jobs, uint64_t id);
/* The first with that id or a higher one; or NULL. */
LiveJob *register_from(const Register *jobs, uint64_t id);
void register_add(Register *jobs, uint64_t id, LiveJob *job);
void register_remove(Register *jobs, uint64_t id);
