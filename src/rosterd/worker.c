#include "rosterd/worker.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <utlist.h>

#include "base/file.h"
#include "base/thread.h"
#include "net/loop.h"

struct Worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    Task *to_run, *to_finish;
    bool is_stopping;
    int bell;
    struct event *rung;
};

static Task *await_task(Worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->to_run && !worker->is_stopping)
        pthread_cond_wait(&worker->has_work, &worker->lock);
    Task *task = worker->to_run;
    if (task)
        DL_DELETE(worker->to_run, task);
    pthread_mutex_unlock(&worker->lock);
    return task;
}

static void *work(void *context)
{
    Worker *worker = context;
    for (Task *task; (task = await_task(worker));) {
        task->run(task);
        pthread_mutex_lock(&worker->lock);
        DL_APPEND(worker->to_finish, task);
        pthread_mutex_unlock(&worker->lock);
        insist(eventfd_write(worker->bell, 1) == 0);
    }
    return NULL;
}

static void finish_tasks(Worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    Task *task = worker->to_finish;
    worker->to_finish = NULL;
    pthread_mutex_unlock(&worker->lock);
    for (Task *next; task; task = next) {
        next = task->next;
        task->finish(task);
    }
}

static void on_rung(int bell, short what, void *worker)
{
    if (eventfd_read(bell, &(eventfd_t){0}) == 0)
        finish_tasks(worker);
}

Worker *worker_new(struct event_base *loop)
{
    Worker *worker = allocate(sizeof *worker);
    *worker = (Worker){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_work = PTHREAD_COND_INITIALIZER,
                       .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    insist(worker->bell >= 0);
    worker->rung = reader_new(loop, worker->bell, on_rung, worker);
    worker->thread = thread_start(work, worker);
    return worker;
}

/* With no task, it is to stop. */
void worker_add(Worker *worker, Task *task)
{
    pthread_mutex_lock(&worker->lock);
    if (task)
        DL_APPEND(worker->to_run, task);
    worker->is_stopping |= !task;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->has_work);
}

void worker_free(Worker *worker)
{
    if (!worker)
        return;
    worker_add(worker, NULL);
    pthread_join(worker->thread, NULL);
    finish_tasks(worker);
    event_free(worker->rung);
    close_descriptor(&worker->bell);
    free(worker);
}
