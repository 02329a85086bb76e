#include "base/signals.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

bool parse_signal(const char *text, uint32_t *number, Error *error)
{
    if (isdigit((unsigned char)*text))
        return parse_count(text, 1, NSIG - 1, number, error);
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    for (*number = 1; *number < NSIG; ++*number)
        if (sigabbrev_np((int)*number) && strcasecmp(sigabbrev_np((int)*number), name) == 0)
            return true;
    return fail(error, "there is no signal called \"%s\"", text);
}
