#include "bench.h"

#include "base/fold.h"
#include "base/request.h"
#include "core/check.h"
#include "dialects/profile.h"
#include "fuzz.h"
#include "spelling.h"

/* A job that runs again whenever it ends would never settle. */
#define MOST_TURNS 16

#define CORE(socket) "cores{socket=" #socket " threads=2} "
#define MACHINE                                                                                              \
    "boot_id=b spool_id=s inventory{memory_mib=8192 " CORE(0) CORE(0) CORE(1)                                \
        CORE(1) "items{map=gpu id=0 type=big uuid=GPU-a memory_mib=4096 near_cores=0-1 links{peer=1 "        \
                "mb_per_s=9}} "                                                                              \
                "items{map=gpu id=1 type=big uuid=GPU-b number=1 memory_mib=4096 near_cores=2-3}}"
#define JOB(token, dialect, terms)                                                                           \
    "submit{token=" token " script=x request{name=" token " program{dialect=" dialect " directory=/} " terms \
    "}}"

static const struct {
    uint32_t uid;
    const char *call;
} history[] = {
    {0, "apply_config{name=lab default_memory_per_cpu_mib=100 licences{name=sim count=2} "
        "nodes{names=n1 features=red maps{name=fpga entries=A entries=B}} nodes{names=n2 features=blue} "
        "queues{name=main is_default=1 preempts=spare} queues{name=spare nodes=n2 max_time_s=600} "
        "accounts{name=team users=ann} qos{name=urgent preempts=normal} pes{name=mpi rule=1} "
        "resources{name=fpga meaning=8}}"},
    {0, JOB("a", "slurm", "rerunnable=1 parts{min_nodes=2 tasks=2 amounts{resource=gpu value=1000}}")},
    {1, JOB("b", "pbs", "queue=spare parts{tasks=1}")},
    {1, JOB("c", "gridengine", "array{runs=1 runs=9 runs=2} parts{amounts{resource=gpu value=2000}}")},
};

static void try_profile(const Launch *launch)
{
    SCRATCH(scratch);
    const Profile *profile = profile_of(launch->job);
    if (!profile)
        return;
    JobOnNode place = {launch, "/spool", "/bin", "/tmp"};
    for (size_t i = 0; i < launch->n_granted; i++) {
        strings_add(&scratch, &place.item_names, launch->items[launch->granted[i]]->id);
        strings_add(&scratch, &place.gpu_numbers, launch->items[launch->granted[i]]->id);
    }
    Environment environment = environment_unpack(&scratch, launch->environment);
    profile->set_variables(&environment, &place);
    if (profile->set_hook_variables)
        profile->set_hook_variables(&environment, &place);
    if (profile->files)
        profile->files(&scratch, &place);
    profile->streams(&scratch, launch->job);
}

/* A shepherd does nothing but stop when it is told to. */
static void carry_out(Bench *bench, size_t node, const Effect *effect)
{
    SCRATCH(scratch);
    const Order *order = effect->message;
    if (effect->kind == EFFECT_REPORT)
        controller_received(bench->controller, bench->peers[node], UNPACK(&scratch, report, effect->bytes),
                            bench->now);
    if (effect->kind == EFFECT_ANSWER)
        bench->answer =
            (Bytes){effect->bytes.len, arena_copy(bench->arena, effect->bytes.data, effect->bytes.len)};
    if (effect->kind == EFFECT_START && !bench->is_forged)
        try_profile(effect->message);
    if (effect->kind == EFFECT_RELAY && order->body_case == ORDER__BODY_STOP) {
        Ending ending = ENDING__INIT;
        ending.outcome = order->stop->outcome;
        agent_shepherd_gone(bench->agents[node], effect->run, &(Remains){true, &ending});
    }
}

static bool run_agent(Bench *bench, size_t node)
{
    Effects effects = agent_take_effects(bench->agents[node]);
    for (size_t i = 0; i < effects.count; i++)
        carry_out(bench, node, &effects.items[i]);
    arena_clear(&effects.arena);
    return effects.count > 0;
}

static bool run_controller(Bench *bench)
{
    Error error;
    Turn turn = controller_end_turn(bench->controller, bench->now);
    require(workload_check(controller_workload(bench->controller), &error), error.message);
    require(!turn.has_rows || store_commit(bench->store, store_encode(&turn.arena, &turn.rows), &error),
            error.message);
    for (size_t i = 0; i < turn.letter_count; i++) {
        const Letter *letter = &turn.letters[i];
        const Profile *profile = profile_of(letter->job);
        if (profile && letter->event != MAIL_EVENT__MAIL_IDLE_GPUS) /* which is the same in every dialect */
            profile->letter(&turn.arena, letter->job, letter->event, letter->for_array);
    }
    for (size_t i = 0; i < turn.outgoing_count; i++)
        for (size_t node = 0; node < BENCH_NODES; node++)
            if (turn.outgoing[i].peer == bench->peers[node])
                agent_ordered(bench->agents[node], UNPACK(&turn.arena, order, turn.outgoing[i].order));
    for (size_t i = 0; i < turn.recall_count; i++) {
        const Rows *found = store_search(bench->store, &turn.arena, turn.recalls[i].search, &error);
        require(found, error.message);
        controller_recalled(bench->controller, &turn.recalls[i], found, bench->now);
    }
    arena_clear(&turn.arena);
    return turn.recall_count || turn.wake_at <= bench->now;
}

void bench_settle(Bench *bench)
{
    bool has_more = true;
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        for (size_t node = 0; node < BENCH_NODES; node++)
            has_more |= run_agent(bench, node);
        if (!has_more)
            return;
        has_more = run_controller(bench);
    }
}

Reply *bench_call(Bench *bench, Arena *arena, uint32_t uid, const Call *call)
{
    Identity caller = IDENTITY__INIT;
    caller.uid = caller.gid = uid;
    caller.user = caller.group = uid ? "ann" : "root";
    bench->answer = (Bytes){0};
    agent_called(bench->agents[0], 1, &caller, call);
    bench_settle(bench);
    return bench->answer.data ? UNPACK(arena, reply, bench->answer) : NULL;
}

void bench_relink(Bench *bench, size_t node)
{
    Credentials credentials = {{'n', (char)('1' + node)}, .at_home = node == 0};
    controller_disconnected(bench->controller, bench->peers[node], bench->now);
    agent_unlinked(bench->agents[node], &(Error){REFUSAL__TRY_AGAIN, "the link broke"});
    controller_connected(bench->controller, bench->peers[node] = ++bench->last_peer, &credentials);
    agent_linked(bench->agents[node]);
}

static void load_controller(Bench *bench)
{
    Error error;
    Tenure tenure;
    uint64_t epoch;
    require(store_claim(bench->store, 0, &epoch, &error) &&
                store_tenure(bench->store, epoch, &tenure, &error),
            error.message);
    tenure.incarnation = 1; /* for the seeds to name runs by */
    bench->controller = controller_new(&tenure, 0, bench->now);
    require(store_load(bench->store, controller_restore, bench->controller, &error), error.message);
}

/* What a job has used is stored only now and then. */
static Job *lasting_part(Arena *arena, const LiveJob *job)
{
    Job *copy = message_copy(arena, &job_unfold(arena, job->record)->base);
    copy->script_usage = NULL;
    for (size_t i = 0; i < copy->n_shares; i++)
        copy->shares[i]->gpu_use = NULL;
    return copy;
}

void bench_restart(Bench *bench)
{
    SCRATCH(scratch);
    run_controller(bench);
    Controller *old = bench->controller;
    load_controller(bench);
    JOBS_FOREACH (job, controller_workload(old), 0) {
        const LiveJob *loaded = workload_job(controller_workload(bench->controller), job->record->id);
        require(job->is_changed || (loaded && message_equal(&lasting_part(&scratch, job)->base,
                                                            &lasting_part(&scratch, loaded)->base)),
                "a job has changed in the store");
    }
    controller_free(old);
    for (size_t node = 0; node < BENCH_NODES; node++)
        bench_relink(bench, node);
}

void bench_open(Bench *bench, Arena *arena)
{
    Error error;
    *bench = (Bench){arena, store_open(":memory:", true, &error), .now = FUZZ_NOW};
    require(bench->store, error.message);
    load_controller(bench);
    for (size_t node = 0; node < BENCH_NODES; node++) {
        bench->agents[node] = agent_new(format(arena, "n%zu", node + 1), SPELT(arena, machine, MACHINE));
        bench_relink(bench, node);
    }
    bench_settle(bench);
    for (size_t i = 0; i < LENGTH(history); i++) {
        const Reply *reply = bench_call(bench, arena, history[i].uid, SPELT(arena, call, history[i].call));
        require(reply && !reply->refusal, reply ? reply->message : "no answer");
    }
}

void bench_close(Bench *bench)
{
    controller_free(bench->controller);
    store_close(bench->store);
    for (size_t node = 0; node < BENCH_NODES; node++)
        agent_free(bench->agents[node]);
}
