#include "client/settings.h"

#include <errno.h>

#include "client/client.h"

Config *fetch_config(Arena *arena, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(SHOW_CONFIG, .show_config = NO_DETAILS), error);
    return reply ? reply->config ?: fail_null(error, "the controller's reply has no configuration") : NULL;
}

bool edit_config(Arena *arena, ConfigEdit *edit, const void *context, Error *error)
{
    for (;;) {
        Config *config = fetch_config(arena, error);
        if (!config || !edit(arena, config, context, error))
            return false;
        config->source = program_invocation_short_name;
        if (call_cluster(arena, CALL(APPLY_CONFIG, .apply_config = config), error))
            return true;
        if (error->kind != REFUSAL__OUTDATED)
            return false;
    }
}
