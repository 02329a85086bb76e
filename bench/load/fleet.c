#include "load/fleet.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "load/workload.h"
#include "net/tcp.h"

static void end_run(Member *member, const RunId *run)
{
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__COMPLETED;
    agent_shepherd_gone(member->agent, run, &(Remains){true, &ending});
}

/* As rosterd's agent pauses. */
static void drop_link(Member *member)
{
    channel_close(member->channel);
    member->channel = NULL;
    Millis pause = 20 << MIN(member->tries, 6);
    member->tries++;
    timer_set(member->redial, pause / 2 + random() % pause);
}

static void carry_out(Member *member, const Effect *effect)
{
    SCRATCH(scratch);
    Fleet *fleet = member->fleet;
    if (effect->kind == EFFECT_REPORT && member->channel) {
        channel_send(member->channel, effect->bytes);
    } else if (effect->kind == EFFECT_UNLINK) {
        drop_link(member);
    } else if (effect->kind == EFFECT_HEARD) {
        timer_set(member->tick, 0);
    } else if (effect->kind == EFFECT_ANSWER) {
        fleet->answered(effect->client, UNPACK(&scratch, reply, effect->bytes), fleet->context);
    } else if (effect->kind == EFFECT_START && ((Launch *)effect->message)->share == 0) {
        uint64_t held = ((Launch *)effect->message)->job->expected_gpu_thousandths;
        APPEND(&fleet->arena, fleet->running, fleet->running_count, (Running){member, *effect->run, held});
        fleet->held_thousandths += held;
        fleet->placements++;
    } else if (effect->kind == EFFECT_RELAY && ((Order *)effect->message)->body_case == ORDER__BODY_STOP) {
        end_run(member, effect->run);
    }
}

static void settle(Member *member)
{
    for (Effects effects; (effects = agent_take_effects(member->agent)).count; arena_clear(&effects.arena))
        for (size_t i = 0; i < effects.count; i++)
            carry_out(member, &effects.items[i]);
    member->fleet->welcome += (size_t)agent_is_welcome(member->agent) - member->is_welcome;
    member->is_welcome = agent_is_welcome(member->agent);
    member->tries = member->is_welcome ? 0 : member->tries;
}

static void tick(int unused, short what, void *context)
{
    Member *member = context;
    Millis now = steady_clock(), next = agent_tick(member->agent, now);
    if (next != NEVER)
        timer_set(member->tick, next - now);
    settle(member);
}

static void on_opened(void *context)
{
    Member *member = context;
    agent_tick(member->agent, steady_clock());
    agent_linked(member->agent);
    tick(0, 0, member);
}

static void on_broken(void *context, const char *why)
{
    Member *member = context;
    agent_unlinked(member->agent, &(Error){REFUSAL__TRY_AGAIN, "the link broke"});
    drop_link(member);
    settle(member);
}

static void on_order(void *context, Bytes frame)
{
    SCRATCH(scratch);
    Member *member = context;
    arena_reserve(&scratch, 8 * frame.len);
    const Order *order = UNPACK(&scratch, order, frame);
    insist(order != NULL);
    agent_ordered(member->agent, order);
    settle(member);
}

static void dial(int unused, short what, void *context)
{
    static const ChannelEvents events = {on_opened, on_order, on_broken, MAX_FRAME_BYTES, NULL};
    SCRATCH(scratch);
    Member *member = context;
    const char *address = read_value(&scratch, format(&scratch, ADDRESS_PATH, member->fleet->directory));
    int socket = address ? tcp_connect(address, 0, &(Error){0}) : -1;
    if (socket < 0)
        drop_link(member);
    else
        member->channel = tls_channel(member->tls, member->fleet->loop, socket, &events, member);
}

bool fleet_start(Fleet *fleet, size_t nodes, Error *error)
{
    Key key;
    if (!key_read(format(&fleet->arena, CLUSTER_KEY_PATH, fleet->directory), &key, error))
        return false;
    fleet->count = nodes + 1;
    fleet->members = arena_allocate(&fleet->arena, fleet->count * sizeof(Member));
    for (size_t i = 0; i < fleet->count; i++) {
        SCRATCH(scratch);
        Member *member = &fleet->members[i];
        Credentials credentials = credentials_of(i ? format(&scratch, "node%zu", i) : "login1", false);
        credentials.uid = 0;
        const char *identity = credentials_format(&scratch, &credentials);
        Key own = key_derive(&key, identity);
        *member = (Member){
            fleet, agent_new(credentials.node, i ? made_up_machine(&scratch, i) : NEW(&scratch, machine)),
            tls_client(identity, &own), .redial = timer_new(fleet->loop, dial, member),
            .tick = timer_new(fleet->loop, tick, member)};
        timer_set(member->redial, 0);
    }
    return true;
}

void fleet_call(Fleet *fleet, ClientId client, Identity *caller, const Call *call)
{
    if (!fleet->members->channel) /* as a real agent hurries when someone is waiting */
        timer_set(fleet->members->redial, 0);
    agent_called(fleet->members->agent, client, caller, call);
    settle(fleet->members);
}

void fleet_end_job(Fleet *fleet)
{
    if (!fleet->running_count)
        return;
    Running *chosen = &fleet->running[(size_t)random() % fleet->running_count], ended = *chosen;
    *chosen = fleet->running[--fleet->running_count];
    fleet->held_thousandths -= ended.gpu_thousandths;
    end_run(ended.member, &ended.run);
    settle(ended.member);
}
