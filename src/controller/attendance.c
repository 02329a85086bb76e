#include "controller/attendance.h"

#include <assert.h>
#include <stdlib.h>

#include "base/tables.h"

struct Attendance {
    uint64_t job;
    size_t callers;
    Millis deadline; /* while there are none */
    UT_hash_handle hh;
};

static Attendance *find(const Controller *controller, uint64_t job)
{
    Attendance *attendance;
    HASH_FIND(hh, controller->attendances, &job, sizeof job, attendance);
    return attendance;
}

static void set_deadline(Controller *controller, Attendance *attendance, Millis patience)
{
    attendance->deadline = controller->now + patience;
    controller->next_attendance_check = MIN(controller->next_attendance_check, attendance->deadline);
}

void attendance_expect(Controller *controller, const Job *job, Millis patience)
{
    if (job->request->program->lifetime != LIFETIME__ATTENDED || job->state >= JOB_STATE__ENDING)
        return;
    Attendance *attendance = find(controller, job->id);
    if (!attendance) {
        attendance = allocate(sizeof *attendance);
        attendance->job = job->id;
        HASH_ADD(hh, controller->attendances, job, sizeof job->id, attendance);
    }
    set_deadline(controller, attendance, patience);
}

void attendance_arrived(Controller *controller, uint64_t job)
{
    Attendance *attendance = find(controller, job);
    if (attendance)
        attendance->callers++;
}

void attendance_left(Controller *controller, uint64_t job, bool for_good)
{
    Attendance *attendance = find(controller, job);
    if (attendance && attendance->callers && !--attendance->callers)
        set_deadline(controller, attendance,
                     for_good ? 0 : SECONDS(controller->workload.cluster.site->node_timeout_s));
}

void attendance_forget(Controller *controller, uint64_t job)
{
    Attendance *attendance = find(controller, job);
    if (!attendance)
        return;
    assert(controller->attendances);
    HASH_DELETE(hh, controller->attendances, attendance);
    free(attendance);
}

void attendance_check(Controller *controller)
{
    if (controller->now < controller->next_attendance_check)
        return;
    controller->next_attendance_check = NEVER;
    for (const Attendance *attendance = controller->attendances; attendance;
         attendance = attendance->hh.next) {
        LiveJob *job = attendance->callers ? NULL : workload_job(&controller->workload, attendance->job);
        if (job && attendance->deadline <= controller->now)
            job_cancel(&controller->workload, job, "the command that asked for it went away",
                       controller->now);
        else if (job)
            controller->next_attendance_check = MIN(controller->next_attendance_check, attendance->deadline);
    }
}

void attendance_postpone(Controller *controller, Millis by)
{
    for (Attendance *attendance = controller->attendances; attendance; attendance = attendance->hh.next)
        attendance->deadline += by;
    controller->next_attendance_check = 0;
}

void attendance_destroy(Controller *controller)
{
    HASH_FREE_ALL(controller->attendances, free);
}
