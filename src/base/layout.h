/* What is where in a cluster's directory. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define DIRECTORY_VARIABLE "ROSTER_DIR"
/* A PATH that the submitter exported, which is put back if a login profile drops it. */
#define KEPT_PATH_VARIABLE "ROSTER_KEPT_PATH"
#define SYSTEM_DIRECTORY "/var/lib/roster"
/* Its arguments are the directory of its node's runs and the name of its run, by which the watcher knows it.
 */
#define SHEPHERD_PROGRAM "roster-shepherd"
/* It is started with the cluster's directory and the node's name, and writes GpuReadings on standard output.
 */
#define WATCHER_PROGRAM "roster-gpu-watcher"

/* For format(), with the directory first. */
#define SETUP_PATH "%s/setup"
#define CLUSTER_KEY_PATH "%s/key"
#define NODE_KEY_PATH "%s/node-key"
#define STATE_PATH "%s/state"
#define STORE_PATH "%s/state/roster.db"
/* If it exists, the URL of the store that is used instead. */
#define STORE_URL_PATH "%s/state/url"
/* From when this exists, a store that is missing or empty has been lost. */
#define STORE_MADE_PATH "%s/store-made"
#define LOGS_PATH "%s/log"
#define SPOOLS_PATH "%s/spool"
#define RUN_PATH "%s/run"
#define ADDRESS_PATH "%s/run/controller.address"
#define SOCKET_PATH "%s/run/socket"

/* These take a node's name, or a daemon_name, second. */
#define NODE_SOCKET_PATH "%s/run/%s.socket"
#define SPOOL_PATH "%s/spool/%s"
#define MEANS_PATH "%s/spool/%s/means"
#define GPU_READINGS_PATH "%s/spool/%s/gpus"
/* When, by the steady clock, the agent last asked something that the controller has answered. */
#define HEARD_PATH "%s/spool/%s/heard"
/* The addresses of the cluster's controllers, if it has standbys. */
#define CONTROLLERS_PATH "%s/spool/%s/controllers"
#define PID_PATH "%s/run/%s.pid"
#define LOG_PATH "%s/log/%s.log"

/* These take the directory of one run in a spool; agent/agent.h says what they mean. */
#define RUN_SOCKET_PATH "%s/socket"
#define RUN_MARK_PATH "%s/mark"
#define RUN_ENDING_PATH "%s/ending"
#define RUN_SCRIPT_PATH "%s/script"
#define RUN_REASON_PATH "%s/reason"
#define RUN_MODES_PATH "%s/modes"

/* What names the files of a node's agent, or with NULL those of the controller. */
const char *daemon_name(const char *node);

/* Where this user's `roster up` puts a cluster unless told otherwise. */
const char *own_directory(Arena *arena);

/* The cluster that commands talk to: $ROSTER_DIR, else the user's own if it is up, else the machine's. */
const char *cluster_directory(Arena *arena);

/* As store_open takes it. */
MUST_CHECK const char *store_place(Arena *arena, const char *directory, Error *error);
/* Fails with NO_CLUSTER if `roster up` has never been run there. */
MUST_CHECK Setup *setup_read(Arena *arena, const char *directory, Error *error);
