/* One job, or some tasks of one, as a row of qstat's table or an element of its XML. */
#pragma once

#include <stdbool.h>

#include "call.pb-c.h"

typedef struct {
    bool xml, with_requests;
    bool under_queues; /* so it does not name its own */
    bool each_task;    /* of an array, rather than all that wait in one row */
    bool each_host;    /* of a parallel job */
} RowStyle;

void ge_print_heading(const RowStyle *style);
/* With `share`, it is under that host's queue instance, and shows its slots there. */
void ge_print_job(const RowStyle *style, const JobView *view, const Share *share);
