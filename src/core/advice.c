#include "core/advice.h"

#include "core/admission.h"
#include "core/parts.h"

/* A limit that is advised is still short enough this much later. */
#define TIME_TO_ACT SECONDS(60)
#define LONGEST_ADVISED_S (30 * 86400)
/* How large a change is, where it is not a part of some number. */
#define OTHER_QUEUE 0.3
#define GAINING_A_LIMIT 0.4
#define DROPPING_A_WISH 0.6
#define MOST_QUEUES 16

typedef struct Knob Knob;

/* Something that can be turned down. It goes in steps from `least` to `own`, which leaves it as it is. */
struct Knob {
    const char *field;
    void (*turn)(const Knob *knob, Request *request, uint64_t value);
    const char *(*describe)(Arena *arena, const Knob *knob, uint64_t value);
    const char *noun;
    size_t place;      /* an offset in the part, or which of its amounts */
    uint64_t original; /* the value, as against the setting, which is in steps */
    uint64_t step;
    double weight; /* 0 where it is the part that is given up */
    uint64_t least, own, setting;
};

typedef struct {
    Arena *arena;
    const Workload *workload;
    const LiveJob *job;
    Millis now;
    Knob *knobs;
    size_t count;
} Advising;

static Amount *amount_at(const Knob *knob, Request *request)
{
    return request->parts[0]->amounts[knob->place];
}

static void *in_part(const Knob *knob, Request *request)
{
    return (char *)request->parts[0] + knob->place;
}

static void turn_time(const Knob *knob, Request *request, uint64_t value)
{
    request->time_limit_s = (uint32_t)value;
}

static void turn_queue(const Knob *knob, Request *request, uint64_t value)
{
    request->queue = (char *)knob->noun;
}

static void turn_amount(const Knob *knob, Request *request, uint64_t value)
{
    amount_at(knob, request)->value = value;
}

static void turn_shards(const Knob *knob, Request *request, uint64_t value)
{
    amount_at(knob, request)->shards = (uint32_t)value;
}

static void turn_gpu_memory(const Knob *knob, Request *request, uint64_t value)
{
    amount_at(knob, request)->item_memory_mib = value;
}

static void drop_type(const Knob *knob, Request *request, uint64_t value)
{
    amount_at(knob, request)->type = amount_at(knob, request)->asked_as = "";
}

static void turn_count(const Knob *knob, Request *request, uint64_t value)
{
    *(uint32_t *)in_part(knob, request) = (uint32_t)value;
}

static void turn_nodes(const Knob *knob, Request *request, uint64_t value)
{
    Part *part = request->parts[0];
    part->max_nodes = part->max_nodes == part->min_nodes ? (uint32_t)value : part->max_nodes;
    part->min_nodes = (uint32_t)value;
}

static void drop_text(const Knob *knob, Request *request, uint64_t value)
{
    *(char **)in_part(knob, request) = "";
}

/* The noun has a "%" where its plural goes. */
static const char *as_thousandths(Arena *arena, const Knob *knob, uint64_t value)
{
    const char *mark = strchr(knob->noun, '%');
    return format(arena, "with %s %.*s%s%s instead of %s", format_thousandths(arena, value),
                  (int)(mark - knob->noun), knob->noun, value == WHOLE ? "" : "s", mark + 1,
                  format_thousandths(arena, knob->original));
}

static const char *as_count(Arena *arena, const Knob *knob, uint64_t value)
{
    return as_thousandths(arena, &(Knob){.noun = knob->noun, .original = knob->original * WHOLE},
                          value * WHOLE);
}

static const char *as_size(Arena *arena, const Knob *knob, uint64_t value)
{
    return format(arena, "with %s of %s instead of %s", format_size(arena, value), knob->noun,
                  format_size(arena, knob->original));
}

static const char *as_time(Arena *arena, const Knob *knob, uint64_t value)
{
    return format(arena, "with a time limit of %s instead of %s", format_duration(arena, value),
                  knob->weight > 0 ? "none" : format_duration(arena, knob->original));
}

static const char *as_queue(Arena *arena, const Knob *knob, uint64_t value)
{
    return format(arena, "in queue %s", knob->noun);
}

static const char *as_dropped(Arena *arena, const Knob *knob, uint64_t value)
{
    return format(arena, "without %s", knob->noun);
}

static void add_number(Advising *advising, Knob knob)
{
    knob.least = 1;
    knob.setting = knob.own = divide_up(knob.original, knob.step);
    if (knob.own > knob.least)
        APPEND(advising->arena, advising->knobs, advising->count, knob);
}

static void add_switch(Advising *advising, bool is_on, Knob knob)
{
    knob.setting = knob.own = 1;
    if (is_on)
        APPEND(advising->arena, advising->knobs, advising->count, knob);
}

static uint64_t size_step(uint64_t mib)
{
    return mib > 4096 ? 1024 : 100;
}

static void add_amount(Advising *advising, const Amount *amount, size_t place)
{
    static const char *const scopes[] = {[SCOPE__PER_NODE] = "",
                                         [SCOPE__PER_TASK] = " for each task",
                                         [SCOPE__PER_CPU] = " for each CPU",
                                         [SCOPE__PER_GPU] = " for each GPU",
                                         [SCOPE__PER_JOB] = "",
                                         [SCOPE__ON_FIRST_NODE] = ""};
    Arena *arena = advising->arena;
    const char *scope = scopes[amount->scope];
    if (equal(amount->resource, RESOURCE_MEMORY)) {
        add_number(advising, (Knob){"parts", turn_amount, as_size, format(arena, "memory%s", scope), place,
                                    amount->value, size_step(amount->value)});
        return;
    }
    const char *name = equal(amount->resource, RESOURCE_CPU)   ? "CPU"
                       : equal(amount->resource, RESOURCE_GPU) ? "GPU"
                                                               : amount->resource;
    add_number(advising, (Knob){"parts", turn_amount, as_thousandths, format(arena, "%s%%%s", name, scope),
                                place, amount->value, amount->value < WHOLE ? WHOLE / 20 : WHOLE});
    add_number(advising, (Knob){"parts", turn_shards, as_count, "shard%", place, amount->shards, 1});
    add_number(advising, (Knob){"parts", turn_gpu_memory, as_size, "GPU memory", place,
                                amount->item_memory_mib, size_step(amount->item_memory_mib)});
    add_switch(advising, *amount->type,
               (Knob){"parts", drop_type, as_dropped, format(arena, "the type %s", amount->type), place,
                      .weight = DROPPING_A_WISH});
}

/* Those that matter most to a job come first, since they are the first to be turned up again. */
static void add_knobs(Advising *advising)
{
    const Request *request = advising->job->record->request;
    const Part *part = request->parts[0];
    if (request->n_parts == 1) {
        const struct {
            bool is_on;
            void (*turn)(const Knob *, Request *, uint64_t);
            const char *noun;
            size_t place;
        } wishes[] = {
            {*part->constraint, drop_text, "its constraint", offsetof(Part, constraint)},
            {*part->required_nodes, drop_text, "its list of nodes", offsetof(Part, required_nodes)},
            {*part->excluded_nodes, drop_text, "its excluded nodes", offsetof(Part, excluded_nodes)},
            {part->whole_nodes, turn_count, "whole nodes", offsetof(Part, whole_nodes)},
            {part->nearness == NEARNESS__ENFORCED, turn_count, "enforced binding", offsetof(Part, nearness)},
        };
        for (size_t i = 0; i < LENGTH(wishes); i++)
            add_switch(advising, wishes[i].is_on,
                       (Knob){"parts", wishes[i].turn, as_dropped, wishes[i].noun, wishes[i].place,
                              .weight = DROPPING_A_WISH});
        add_number(advising,
                   (Knob){"parts", turn_count, as_count, "task%", offsetof(Part, tasks), part->tasks, 1});
        add_number(advising, (Knob){"parts", turn_nodes, as_count, "node%", 0, part->min_nodes, 1});
        add_number(advising, (Knob){"parts", turn_count, as_count, "task% on each node",
                                    offsetof(Part, tasks_per_node), part->tasks_per_node, 1});
        for (size_t i = part->n_amounts; i--;)
            add_amount(advising, part->amounts[i], i);
    }
    add_number(advising,
               (Knob){"time_limit_s", turn_time, as_time, "", 0, request->time_limit_s ?: LONGEST_ADVISED_S,
                      60, request->time_limit_s ? 0 : GAINING_A_LIMIT});
}

static Amendment *amendment_for(Arena *arena, const Advising *advising)
{
    Amendment *amendment = NEW(arena, amendment);
    amendment->values = message_copy(arena, &advising->job->record->request->base);
    for (size_t i = 0; i < advising->count; i++) {
        const Knob *knob = &advising->knobs[i];
        if (knob->setting == knob->own)
            continue;
        knob->turn(knob, amendment->values, knob->setting * knob->step);
        if (!strings_contain(STRINGS_OF(amendment, fields), knob->field))
            ADD(arena, amendment, fields, (char *)knob->field);
    }
    return amendment;
}

static bool starts_in(Arena *arena, const Advising *advising, const Job *draft, size_t choice, Millis margin,
                      Placement *placement)
{
    const Workload *workload = advising->workload;
    const Site *site = workload->cluster.site;
    const LiveJob *job = advising->job;
    const Request *request = draft->request;
    Terms terms =
        terms_of(site, request, request->n_choices ? request->choices[choice]->queue : request->queue);
    Millis span = request_span(request, choice);
    Credit credit = {fair_share_credit(site, &workload->standings, job->owner, advising->now),
                     job->has_led ? most_brevity_credit(site) : brevity_credit(site, span)};
    Rank rank = rank_of(draft, terms, credit, ticket_since(job->tickets));
    Demand *demand = arena_allocate(arena, sizeof *demand);
    Quest quest = quest_for(workload, terms, demand, rank, time_after(margin, span), advising->now);
    quest.view.job = job;
    Error unused;
    return !limits_obstacle(workload, (Applicant){draft, terms, rank}, advising->now, NULL).reason &&
           !plan_barrier(workload, &quest) &&
           demand_from_parts(arena, request->n_choices ? request->choices[choice]->parts : request->parts,
                             request->n_parts, draft->owner->uid, demand, &unused) &&
           quest_place(arena, &quest, placement);
}

/* With the knobs as they are set. Unless `nodes` is NULL, it gets where. */
static bool would_start(const Advising *advising, const char **nodes)
{
    SCRATCH(scratch);
    const Amendment *amendment = amendment_for(&scratch, advising);
    Strings fields = STRINGS_OF(amendment, fields);
    Job draft = *advising->job->record;
    draft.request = amendment->values;
    Error unused;
    if (!admit_again(&scratch, &advising->workload->cluster, &draft, fields, advising->now, &unused))
        return false;
    Placement placement;
    for (size_t choice = 0; choice < MAX(draft.request->n_choices, 1); choice++) {
        if (!starts_in(&scratch, advising, &draft, choice,
                       strings_contain(fields, "time_limit_s") * TIME_TO_ACT, &placement))
            continue;
        if (nodes)
            *nodes = placement_nodes(advising->arena, placement);
        return true;
    }
    return false;
}

/* Sets the knob as high as will start the job, below `high`, and returns whether any setting does. */
static bool turn_up(Advising *advising, Knob *knob, uint64_t high)
{
    uint64_t best = knob->own;
    bool found = false;
    for (uint64_t low = knob->least; low < high;) {
        knob->setting = (low + high) / 2;
        if (would_start(advising, NULL)) {
            found = true;
            best = knob->setting;
            low = knob->setting + 1;
        } else {
            high = knob->setting;
        }
    }
    knob->setting = best;
    return found;
}

static bool turn_one(Advising *advising)
{
    Knob *best = NULL;
    uint64_t best_setting = 0;
    double smallest = 0;
    for (size_t i = 0; i < advising->count; i++) {
        Knob *knob = &advising->knobs[i];
        if (!turn_up(advising, knob, knob->own))
            continue;
        double size = knob->weight > 0 ? knob->weight : 1 - (double)knob->setting / (double)knob->own;
        if (!best || size < smallest) {
            best = knob;
            best_setting = knob->setting;
            smallest = size;
        }
        knob->setting = knob->own;
    }
    if (best)
        best->setting = best_setting;
    return best != NULL;
}

/* Turns the first `count` right down, and then each in turn up again. */
static bool turn_several(Advising *advising, size_t count)
{
    for (size_t i = 0; i < count; i++)
        advising->knobs[i].setting = advising->knobs[i].least;
    if (!would_start(advising, NULL))
        return false;
    for (size_t i = 0; i < count; i++) {
        Knob *knob = &advising->knobs[i];
        knob->setting = knob->own;
        if (!would_start(advising, NULL) && !turn_up(advising, knob, knob->own))
            knob->setting = knob->least;
    }
    return true;
}

void advise(Arena *arena, const Workload *workload, const LiveJob *job, Millis now, Diagnosis *diagnosis)
{
    Advising advising = {arena, workload, job, now};
    const Site *site = workload->cluster.site;
    if (would_start(&advising, NULL))
        return;
    add_knobs(&advising);
    size_t of_request = advising.count;
    /* Not to where it could be pre-empted, which is no small change. */
    const Queue *own = job->tickets->line->key.shape->terms.queue;
    for (size_t i = 0; i < MIN(site->queue_count, MOST_QUEUES); i++)
        add_switch(
            &advising, &site->queues[i] != own && (!own || site->queues[i].tier <= own->tier),
            (Knob){"queue", turn_queue, as_queue, site->queues[i].settings->name, .weight = OTHER_QUEUE});
    const char *nodes;
    if (!(turn_one(&advising) || turn_several(&advising, of_request)) || !would_start(&advising, &nodes))
        return;
    Text text = text_new(arena);
    for (size_t i = 0; i < advising.count; i++) {
        const Knob *knob = &advising.knobs[i];
        if (knob->setting != knob->own)
            text_format(&text, "%s%s", text.length ? " and " : "",
                        knob->describe(arena, knob, knob->setting * knob->step));
    }
    diagnosis->advice = format(arena, "%s it starts on %s", text.data, nodes);
    diagnosis->amendment = amendment_for(arena, &advising);
}
