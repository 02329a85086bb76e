/* Finding a job's processes in /proc, and signalling them. */
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include "base/error.h"

/* Every process of a job has its run's label in this variable, unless it has dropped it. */
#define LABEL_VARIABLE "ROSTER_RUN"

/* What outlives a script or a task gets a moment to finish, as a `tee` must, and then to obey SIGTERM. */
#define LINGER_TIME 200
#define LEFTOVER_GRACE 2000
#define KILL_INTERVAL 50

/* Under a subreaper these include the ones that daemonised. They are stopped while SIGTERM goes round, so
 * that none is born too late for it, and then continued. `why` says how the job is ending, if it is. */
void signal_descendants(pid_t ancestor, int number, Outcome why);

/* Whether a signal came from signal_descendants, and so has reached the receiver's own descendants too. */
bool signal_was_broadcast(const struct signalfd_siginfo *signal, Outcome *why);

/* Makes this process the subreaper of its descendants and blocks every signal. Returns a descriptor on
 * which SIGCHLD and SIGTERM arrive, or -1. */
MUST_CHECK int watch_over_descendants(Error *error);

/* For what fork() gave, which may be a failure. */
void await_child(pid_t child);

/* `status` is as wait() gives it. */
void ending_set_status(Ending *ending, int status);

/* As a shell gives it: 128 more than the signal, if there was one. */
int exit_code_of(const Ending *ending);

/* The last resort, for a job with neither shepherd nor cgroup. Returns how many there were. */
size_t kill_labelled(const char *label);
