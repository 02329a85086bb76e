/* Nodes coming, going and staying away. */
#pragma once

#include "controller/state.h"

/* Welcomes or rejects an agent, and squares its runs with the jobs' records. */
void node_greeted(Controller *controller, Peer *peer, const Hello *hello);

void node_left(Controller *controller, Node *node);

/* Ends the jobs of nodes that have been away for longer than the site allows. */
void nodes_check_silence(Controller *controller);
