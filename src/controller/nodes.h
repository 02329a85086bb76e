/* Nodes coming, going and being taken out. */
#pragma once

#include "controller/state.h"

/* Welcomes or rejects an agent, and squares its runs with the jobs' records. */
void node_greeted(Controller *controller, Peer *peer, const Hello *hello);

void node_left(Controller *controller, Peer *peer, const char *how);
/* The same, and it closes the link. */
void node_dismiss(Controller *controller, Peer *peer, const char *how);

/* Its running jobs go on. */
void node_drain(Controller *controller, Node *node, const char *reason);

/* `record` may point into the node's present one. Returns whether it differs. */
bool node_update_record(Controller *controller, Node *node, const NodeRecord *record);
