#include "console/brief.h"

#include <stdlib.h>

#include "base/message.h"
#include "base/system.h"

void brief_list_ranks(Arena *arena, const Watching *watching, Strings hosts)
{
    const Step *step = watching->step;
    for (size_t rank = 0, node = 0; rank < hosts.count; rank++) {
        for (size_t tries = 0;
             tries < step->n_shares &&
             !equal(watching->job->shares[step->shares[node]->share]->node, hosts.items[rank]);
             tries++)
            node = (node + 1) % step->n_shares;
        ADD(arena, watching->brief, rank_nodes, (uint32_t)node);
    }
}

void brief_offer_mpi(Arena *arena, const Watching *watching, const char *kind)
{
    Brief *brief = watching->brief;
    brief->pmi = !kind || equal(kind, "pmi2");
    brief->pmi_by_port = !kind && brief->n_rank_nodes == 1;
    if (!kind && !getenv("MPIR_CVAR_PMI_VERSION")) /* or MPICH 5 aborts at the sight of PMIx */
        ADD(arena, brief->program, variables, "MPIR_CVAR_PMI_VERSION=1");
    if (!kind || equal(kind, "pmix"))
        brief->pmix_namespace = format(arena, "roster.%" PRIu64 ".%u.%s", watching->job->id,
                                       watching->step->id, unique_token(arena));
}
