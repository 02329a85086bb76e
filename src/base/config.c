#include "base/config.h"

#include "base/text.h"

QueueSettings *config_queue(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->n_queues; i++)
        if (equal(config->queues[i]->name, name))
            return config->queues[i];
    return NULL;
}

AccountSettings *config_account(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->n_accounts; i++)
        if (equal(config->accounts[i]->name, name))
            return config->accounts[i];
    return NULL;
}
