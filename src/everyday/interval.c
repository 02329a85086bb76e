#include "everyday/interval.h"

#include "base/units.h"

#define SHORTEST_INTERVAL 100
#define LONGEST_INTERVAL_S 3600

bool set_interval(Arena *arena, void *field, const char *value, Error *error)
{
    uint64_t interval;
    if (!parse_thousandths(value, LONGEST_INTERVAL_S, &interval, error) || interval < SHORTEST_INTERVAL)
        return fail(error, "give a number of seconds from 0.1 to %d", LONGEST_INTERVAL_S);
    *(Millis *)field = (Millis)interval;
    return true;
}
