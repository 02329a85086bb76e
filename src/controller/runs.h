/* Keeping what runs on the nodes in step with the jobs' records. */
#pragma once

#include "controller/state.h"

/* Tells the holding's node whatever its job's state calls for and it has not been told. */
void run_instruct(Controller *controller, Holding *holding);

void run_news(Controller *controller, const Peer *peer, const News *news);
void run_ended(Controller *controller, Peer *peer, const RunReport *report);

/* Ends a holding whose processes are known to be gone. */
void run_conclude(Controller *controller, Holding *holding, const Ending *ending);

/* Stops a run that no job accounts for. Its node takes no jobs until it has ended. */
void run_stop_stray(Controller *controller, Peer *peer, const RunId *run);

Holding *find_holding(const Node *node, const RunId *run);
