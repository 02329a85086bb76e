/* qmgr: shows and changes queues, and the little of the server, nodes and resources that goes with them. */
#include <stdio.h>
#include <unistd.h>

#include "base/config.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "base/typed.h"
#include "client/settings.h"
#include "client/submission.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/chunks.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/queues.h"

#define USAGE                                                                                                \
    "qmgr [-c COMMAND]\nA command is create, delete, set, unset, list or print; then queue, server, node "   \
    "or resource;\nthen names, and NAME = VALUE settings. Without -c, commands are read from standard "      \
    "input."

typedef enum {
    CREATE,
    DELETE,
    SET,
    UNSET,
    LIST,
    PRINT,
    VERBS
} Verb;

typedef struct {
    const char *name, *value; /* NULL for unset */
    char sign;                /* '+' for +=, '-' for -= */
} Change;

typedef struct {
    Verb verb;
    const char *name; /* of the object */
    Change *changes;
    size_t count;
} Instruction;

static bool change_queue(Arena *arena, QueueSettings *queue, Change change, Error *error)
{
    Attributes now = queue_settings(arena, queue);
    if (change.sign && !after_prefix(change.name, "max_run"))
        return fail(error, "%s is not a list", change.name);
    for (size_t i = 0; change.sign && i < now.count; i++)
        if (equal(now.items[i].name, change.name))
            return change.sign == '+'
                       ? queue_set(arena, queue, change.name,
                                   format(arena, "%s,%s", now.items[i].value, change.value), error)
                       : fail(error, "set %s to the limits that are to stay", change.name);
    return change.sign == '-' || queue_set(arena, queue, change.name, change.value, error);
}

static bool edit_queue(Arena *arena, Config *config, const void *context, Error *error)
{
    const Instruction *instruction = context;
    QueueSettings *queue = config_queue(config, instruction->name);
    if ((queue != NULL) == (instruction->verb == CREATE))
        return queue ? fail(error, "Queue already exists")
                     : refuse(error, REFUSAL__NO_SUCH_QUEUE, "Unknown queue");
    if (!queue) {
        ADD(arena, config, queues, queue = NEW(arena, queue_settings));
        queue->name = (char *)instruction->name;
        queue->closed = queue->stopped = true;
    }
    if (instruction->verb == DELETE)
        CONFIG_REMOVE(config, queues, queue->name);
    for (size_t i = 0; i < instruction->count; i++)
        if (!change_queue(arena, queue, instruction->changes[i], error))
            return false;
    return true;
}

static bool edit_server(Arena *arena, Config *config, const void *context, Error *error)
{
    const Instruction *instruction = context;
    for (const Change *change = instruction->changes; change < instruction->changes + instruction->count;
         change++) {
        bool is_on = false;
        if (!equal(change->name, "default_queue")) {
            if ((equal(change->name, "scheduling") || equal(change->name, "job_history_enable")) &&
                parse_truth(change->value ?: "", &is_on, error) && is_on)
                continue;
            return fail(
                error,
                "of the server, default_queue can be set; scheduling and job_history_enable are always True");
        }
        if (change->value && !config_queue(config, change->value))
            return refuse(error, REFUSAL__NO_SUCH_QUEUE, "Unknown queue");
        for (size_t i = 0; i < config->n_queues; i++)
            config->queues[i]->is_default = change->value && equal(config->queues[i]->name, change->value);
    }
    return instruction->count || fail(error, "the server can only be set, listed and printed");
}

/* The node serves only the queues that are named, or with += those too. A queue with no list has every node.
 */
static bool assign_node(Arena *arena, Config *config, const char *node, Change change, Error *error)
{
    Strings named = split(arena, change.value ?: "", ","), all = site_hosts(arena, config);
    for (size_t i = 0; i < named.count; i++)
        if (!config_queue(config, named.items[i]))
            return refuse(error, REFUSAL__NO_SUCH_QUEUE, "Unknown queue");
    for (size_t q = 0; q < config->n_queues; q++) {
        QueueSettings *queue = config->queues[q];
        Strings before, after = {0};
        bool is_named = strings_contain(named, queue->name),
             joins = change.sign == '-' ? false
                     : change.value     ? is_named
                                        : queue == config_default_queue(config);
        if (!hostlist_set(arena, queue->nodes, &before, error))
            return false;
        if ((change.sign && !is_named) || (!change.value && joins && !before.count))
            continue;
        before = before.count || joins ? before : all;
        for (size_t i = 0; i < before.count; i++)
            if (!equal(before.items[i], node))
                strings_add(arena, &after, before.items[i]);
        if (joins)
            strings_add(arena, &after, node);
        hostlist_sort(&after);
        if (after.count)
            queue->nodes = hostlist_format(arena, after);
        else
            say("warning: %s stays in queue %s, which would have no other node", node, queue->name);
    }
    return true;
}

static bool edit_node(Arena *arena, Config *config, const void *context, Error *error)
{
    const Instruction *instruction = context;
    const char *node = site_host_named(site_hosts(arena, config), instruction->name);
    if (!node)
        return refuse(error, REFUSAL__NO_SUCH_NODE, "Unknown node; a machine joins with `roster up --join`");
    for (const Change *change = instruction->changes; change < instruction->changes + instruction->count;
         change++) {
        bool is_queue = equal(change->name, "queue") || equal(change->name, "resources_available.Qlist");
        bool done = is_queue ? assign_node(arena, config, node, *change, error)
                    : equal(change->name, "state")
                        ? drain_nodes(arena, node,
                                      change->value && strstr(change->value, "offline") && change->sign != '-'
                                          ? "Taken offline"
                                          : "",
                                      error)
                        : fail(error, "of a node, queue and state can be set; its hardware is discovered, or "
                                      "set in a [node] section");
        if (!done)
            return false;
    }
    return instruction->count || fail(error, "a node can only be set; pbsnodes shows it");
}

static bool edit_resource(Arena *arena, Config *config, const void *context, Error *error)
{
    const Instruction *instruction = context;
    ResourceSettings *resource = config_resource(config, instruction->name);
    if (find_builtin(&pbs_notation, instruction->name) && instruction->verb == CREATE)
        return true;
    if ((resource != NULL) == (instruction->verb == CREATE))
        return fail(error, resource ? "Resource already exists" : "Unknown resource");
    if (!resource) {
        ADD(arena, config, resources, resource = NEW(arena, resource_settings));
        resource->name = (char *)instruction->name;
    }
    for (size_t i = 0; instruction->verb == DELETE && i < config->n_resources; i++)
        if (config->resources[i] == resource)
            config->resources[i] = config->resources[--config->n_resources];
    for (size_t i = 0; i < instruction->count; i++) {
        const Change *change = &instruction->changes[i];
        const char *value = change->value ?: "";
        if (equal(change->name, "flag") && strchr(value, 'h'))
            resource->meaning = strpbrk(value, "nf") ? MEANING__MEANS_COUNT : MEANING__MEANS_FEATURE;
        if (equal(change->name, "is") && !meaning_parse(value, resource, error))
            return false;
    }
    return true;
}

static void print_commands_for(Arena *arena, const QueueSettings *queue)
{
    printf("#\n# Create and define queue %s\n#\ncreate queue %s\n", queue->name, queue->name);
    Attributes settings = queue_settings(arena, queue);
    for (size_t i = 0; i < settings.count; i++) {
        const char *quote = *settings.items[i].value == '[' ? "\"" : "";
        printf("set queue %s %s = %s%s%s\n", queue->name, settings.items[i].name, quote,
               settings.items[i].value, quote);
    }
    Strings nodes;
    Error checked_earlier;
    if (!hostlist_set(arena, queue->nodes, &nodes, &checked_earlier))
        return;
    for (size_t i = 0; i < nodes.count; i++)
        printf("set node %s resources_available.Qlist += %s\n", nodes.items[i], queue->name);
}

static bool show(Arena *arena, const Instruction *instruction, bool is_server, Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    filter_unfinished(arena, filter);
    const Config *config = fetch_config(arena, error);
    const Reply *jobs = config ? fetch_jobs(arena, filter, (Inquiry){0}, error) : NULL;
    bool is_all = is_server || strchr("@", *instruction->name);
    if (!jobs || (!is_all && !config_queue(config, instruction->name)))
        return jobs && refuse(error, REFUSAL__NO_SUCH_QUEUE, "Unknown queue");
    AttributePrinter printer = {UNWRAPPED, 4, is_server ? "Server " : "Queue "};
    for (size_t i = 0; i < config->n_queues; i++) {
        const QueueSettings *queue = config->queues[i];
        if (instruction->verb == PRINT && (is_all || equal(queue->name, instruction->name)))
            print_commands_for(arena, queue);
        else if (!is_server && (is_all || equal(queue->name, instruction->name)))
            attributes_print(&printer, queue->name, queue_attributes(arena, queue, jobs));
    }
    if (is_server && instruction->verb == PRINT)
        printf("#\n# Set server attributes.\n#\nset server default_queue = %s\n",
               config_default_queue(config)->name);
    else if (is_server)
        attributes_print(&printer, config->name, server_attributes(arena, config, jobs));
    return true;
}

static const struct {
    const char *name;
    ConfigEdit *edit;
} objects[] = {
    {"server", edit_server}, {"queues", edit_queue}, {"nodes", edit_node}, {"resources", edit_resource}};

static char *take_word(Arena *arena, const char **text)
{
    const char *start = *text + strspn(*text, " \t");
    size_t length = strcspn(start, " \t");
    *text = start + length;
    return copy_bytes(arena, start, length);
}

static bool read_changes(Arena *arena, const char *text, Instruction *instruction, Error *error)
{
    Strings list = split_list(arena, text);
    for (size_t i = 0; i < list.count; i++) {
        char *value = list.items[i], *name = trim(strsep(&value, "=")),
             *last = name + strlen(name) - (*name != '\0');
        Change change = {.sign = (char)(value && (*last == '+' || *last == '-') ? *last : '\0')};
        *last = (char)(change.sign ? '\0' : *last);
        change.name = trim(name);
        if (!value && instruction->count &&
            instruction->changes[instruction->count - 1].value) { /* a list goes on */
            Change *open = &instruction->changes[instruction->count - 1];
            open->value = format(arena, "%s,%s", open->value, name);
            continue;
        }
        if ((value != NULL) == (instruction->verb == UNSET) && instruction->verb < LIST)
            return fail(error, "Syntax error: \"%s\" %s", name,
                        value ? "takes no value here" : "needs = and a value");
        change.value = value ? trim(value) : NULL;
        APPEND(arena, instruction->changes, instruction->count, change);
    }
    return true;
}

/* Returns the exit status. */
static int obey(const char *line, Error *error)
{
    static const char *const verbs[VERBS] = {"create", "delete", "set", "unset", "list", "print"};
    SCRATCH(scratch);
    const char *verb = take_word(&scratch, &line), *object = take_word(&scratch, &line);
    Instruction instruction = {0};
    size_t kind = 0;
    while (instruction.verb < VERBS && !after_prefix(verbs[instruction.verb], verb))
        instruction.verb++;
    while (kind < LENGTH(objects) && (!*object || !after_prefix(objects[kind].name, object)))
        kind++;
    if (instruction.verb == VERBS || kind == LENGTH(objects) || (instruction.verb >= LIST && kind > 1)) {
        say("Syntax error: create, delete, set or unset a queue, server, node or resource; or list or print "
            "a queue or the server");
        return 1;
    }
    Strings names = split(&scratch, kind ? take_word(&scratch, &line) : "", ",");
    if (!read_changes(&scratch, line, &instruction, error))
        return complain(error, 1);
    for (size_t i = 0; i < MAX(names.count, 1); i++) {
        instruction.name = names.count ? names.items[i] : "";
        if (instruction.verb >= LIST ? show(&scratch, &instruction, !kind, error)
                                     : edit_config(&scratch, objects[kind].edit, &instruction, error))
            continue;
        fprintf(stderr, "qmgr obj=%s svr=default: %s\n", printable(&scratch, instruction.name),
                printable(&scratch, error->message));
        int number = after_prefix(error->message, "Queue already") ? 15025 : pbs_error_number(error->kind);
        say("Error (%d) returned from server", number);
        return number % 256;
    }
    return 0;
}

/* A comment runs to the end of its line, and a semicolon ends a command. */
static int obey_all(Arena *arena, const char *text, bool *quits, Error *error)
{
    int status = 0;
    LineWalk walk = {text, 0};
    for (char *line; !*quits && (line = next_line(arena, &walk));) {
        Strings commands = split(arena, strsep(&line, "#"), ";");
        for (size_t i = 0; !*quits && i < commands.count; i++) {
            *quits = after_prefix("quit", commands.items[i]) || equal(commands.items[i], "exit");
            status = *quits ? status : obey(commands.items[i], error) ?: status;
        }
    }
    return status;
}

typedef struct {
    const char *command;
    bool help;
} Settings;

int qmgr_main(Arena *arena, Strings words, Error *error)
{
    static const Flag flags[] = {{"c", "COMMAND", "obey this one", set_text, offsetof(Settings, command)},
                                 HELP_FLAG("-help", Settings)};
    static const FlagTable table = FLAG_TABLE(flags, LETTERS, Settings);
    Settings settings = {0};
    if (!flags_parse(arena, &table, words, OPTIONS_ANYWHERE, &settings, &(FlagsRead){0}, error))
        return complain(error, PBS_EXIT_USAGE);
    if (settings.help)
        return flags_print_help(USAGE, &table);
    bool quits = false;
    Bytes commands = bytes_of(settings.command ?: "");
    if (settings.command || !isatty(STDIN_FILENO))
        return settings.command || read_script(arena, NULL, &commands, error)
                   ? obey_all(arena, (char *)commands.data, &quits, error)
                   : complain(error, 1);
    int status = 0;
    for (char line[4096];
         !quits && fputs("Qmgr: ", stdout) >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin);)
        status = obey_all(arena, line, &quits, error);
    return status;
}
