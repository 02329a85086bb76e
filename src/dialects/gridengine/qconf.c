/* qconf: shows and changes complexes, hosts, queues and parallel environments. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "client/settings.h"
#include "client/submission.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/complexes.h"
#include "dialects/gridengine/host_values.h"
#include "dialects/gridengine/objects.h"
#include "dialects/gridengine/terms.h"

#define USAGE                                                                                                \
    "SGE " GE_RELEASE "\nUsage: qconf OPTION\n\n"                                                            \
    "  -sc  -mc  -Mc FILE           show the complexes, edit them, or replace them\n"                        \
    "  -sel  -sql  -spl             list the hosts, queues or parallel environments\n"                       \
    "  -se HOST  -sq QUEUE  -sp PE  show one; -sconf shows the global settings\n"                            \
    "  -me HOST  -Me FILE           change one in $EDITOR or from a file; also with q, p and conf\n"         \
    "  -aq QUEUE  -Aq FILE  -dq QUEUE  add or delete one; also with p\n"                                     \
    "  -mattr OBJECT ATTRIBUTE VALUE NAME...  change one attribute of an exechost, queue or pe;\n"           \
    "                               -aattr adds to a list, -dattr takes out, -rattr replaces"

/* A new text for the complexes, or new attributes for an object, or an attribute to be worked into one. */
typedef struct {
    const GeObject *object; /* NULL for the complexes */
    char verb;              /* 'm', 'a' or 'd' */
    const char *name, *text;
    const char *attribute;
    char manner; /* of an attribute: 'm', 'a', 'd' or 'r' */
    Strings *news;
} Change;

static char *format_attributes(Arena *arena, const GeObject *object, Strings entries)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < entries.count; i++) {
        char *value = printable(arena, entries.items[i]), *name = strsep(&value, "=");
        text_format(&text, "%s\n", trim(format(arena, "%-*s %s", object->width - 1, name, value)));
    }
    return text.data;
}

static bool read_attributes(Arena *arena, const char *text, Strings *entries, Error *error)
{
    LineWalk walk = {text, 0};
    *entries = (Strings){0};
    for (char *line; (line = next_line(arena, &walk));) {

        Strings words = split(arena, with_continuations(arena, line, &walk), " \t");
        if (words.count && *words.items[0] != '#' &&
            !put_setting(arena, entries, words.items[0],
                         strings_join(arena, (Strings){words.items + 1, words.count - 1}, " "), error))
            return false;
    }
    return true;
}

static bool exists(const GeObject *object, const Scene *scene, const char *name)
{
    return strings_contain(object->names(scene), name) || (equal(name, GLOBAL) && equal(object->letter, "e"));
}

static bool check_exists(const GeObject *object, const Scene *scene, const char *name, Error *error)
{
    return exists(object, scene, name) || fail(error, "denied: %s \"%s\" does not exist", object->name, name);
}

/* Of a list, an entry is told by what comes before its "=". */
static const char *work_in(Arena *arena, const Change *change, const char *before, Error *error)
{
    bool is_list = equal(change->attribute, "complex_values") || strstr(change->attribute, "list");
    if (!is_list || change->manner == 'r')
        return change->manner == 'd' ? "NONE" : change->text;
    Strings old = complex_values_split(arena, before), given = complex_values_split(arena, change->text),
            names = {0}, after = {0};
    for (size_t i = 0; i < given.count; i++)
        strings_add(arena, &names, copy_bytes(arena, given.items[i], strcspn(given.items[i], "=")));
    for (size_t i = 0; i < old.count; i++) {
        bool is_given = strings_contain(names, copy_bytes(arena, old.items[i], strcspn(old.items[i], "=")));
        if (is_given && change->manner == 'a' && !strings_contain(given, old.items[i]) &&
            !after_prefix(old.items[i], RESOURCE_GPU "="))
            return fail_null(error,
                             "No modification because \"%s\" already exists in \"%s\"; -mattr changes it",
                             old.items[i], change->attribute);
        if (!is_given)
            strings_add(arena, &after, old.items[i]);
    }
    for (size_t i = 0; change->manner != 'd' && i < given.count; i++)
        strings_add(arena, &after, given.items[i]);
    return or_else(strings_join(arena, after, ","), "NONE");
}

static bool change_attributes(const Change *change, const Scene *scene, Error *error)
{
    Arena *arena = scene->arena;
    const GeObject *object = change->object;
    Strings before = object->show(scene, change->name, false), after = {0};
    const char *worked =
        change->attribute ? work_in(arena, change, setting_of(before, change->attribute) ?: "", error) : "";
    if (!worked || !(change->attribute ? put_setting(arena, &after, change->attribute, worked, error)
                                       : read_attributes(arena, change->text, &after, error)))
        return false;
    for (size_t i = 0; i < after.count; i++) {
        bool is_same = strings_contain(before, after.items[i]);
        char *value = after.items[i], *attribute = strsep(&value, "=");
        if (is_same || equal(attribute, "load_values") ||
            (equal(attribute, "processors") && !setting_of(before, attribute)))
            continue;
        if (!setting_of(before, attribute) && !equal(object->letter, "conf"))
            return fail(error, "error: unknown attribute name \"%s\"", attribute);
        if (after_prefix(before.items[0], format(arena, "%s=", attribute)))
            return fail(error, "%s cannot be renamed to %s", change->name, value);
        if (!object->set(scene, change->name, attribute, value, error))
            return false;
    }
    return true;
}

static bool apply(Arena *arena, Config *config, const void *context, Error *error)
{
    const Change *change = context;
    const GeObject *object = change->object;
    if (!object)
        return complexes_load(arena, config, change->text, change->news, error);
    Scene scene = {arena, config, fetch_nodes(arena, error)};
    if (!scene.nodes)
        return false;
    bool is_new = change->verb == 'a' && !exists(object, &scene, change->name);
    if (change->verb == 'a' && !is_new && !equal(object->letter, "e"))
        return fail(error, "%s \"%s\" already exists", object->name, change->name);
    if (is_new ? !object->add(&scene, change->name, error)
               : !check_exists(object, &scene, change->name, error))
        return false;
    *change->news = split(arena,
                          format(arena, "%s \"%s\" %s %s",
                                 is_new                ? "added"
                                 : change->verb == 'd' ? "removed"
                                                       : "modified",
                                 change->name,
                                 is_new                ? "to"
                                 : change->verb == 'd' ? "from"
                                                       : "in",
                                 object->list),
                          "");
    return change->verb == 'd' ? object->remove(&scene, change->name, error)
                               : change_attributes(change, &scene, error);
}

static bool commit(Arena *arena, Change change, Error *error)
{
    Strings news = {0};
    change.news = &news;
    if (!edit_config(arena, apply, &change, error))
        return error->kind == REFUSAL__DENIED &&
               fail_within(error, "denied: \"%s\" must be manager for this operation",
                           user_name(arena, geteuid()));
    for (size_t i = 0; i < news.count; i++)
        ge_say(stdout, "%s %s", ge_caller(arena), news.items[i]);
    if (!news.count)
        puts("Complex attribute configuration has not been changed");
    return true;
}

/* If the change is refused, the file stays, so that the edit is not lost. */
static bool edit(Arena *arena, Change change, Error *error)
{
    char *path = format(arena, "%s/qconf-XXXXXX", or_else(getenv("TMPDIR"), "/tmp"));
    DESCRIPTOR(file) = mkostemp(path, O_CLOEXEC);
    if (file < 0 || !write_all(file, change.text, strlen(change.text)))
        return fail(error, "cannot write %s: %m", path);
    const char *editor = or_else(getenv("EDITOR"), "vi");
    Bytes edited;
    bool is_read = (system(format(arena, "%s %s", editor, shell_quote(arena, path))) == 0 ||
                    fail(error, "the editor, %s, failed; nothing has changed", editor)) &&
                   read_script(arena, path, &edited, error);
    change.text = is_read ? (char *)edited.data : NULL;
    if (is_read && !commit(arena, change, error))
        return refuse(error, error->kind, "%s (your edit is in %s)", error->message, path);
    unlink(path);
    return is_read;
}

static bool load(Arena *arena, Change change, const char *path, Error *error)
{
    Bytes text;
    Strings entries;
    if (!read_script(arena, path, &text, error))
        return false;
    change.text = (char *)text.data;
    change.name = GLOBAL;
    if (!change.object || equal(change.object->letter, "conf"))
        return commit(arena, change, error);
    if (!read_attributes(arena, change.text, &entries, error))
        return false;
    change.name = setting_of(entries, "hostname") ?: setting_of(entries, "qname") ?: setting_of(entries, "pe_name");
    return change.name ? commit(arena, change, error)
                       : fail(error, "%s does not say which %s it describes", path, change.object->name);
}

static bool change_one_attribute(Arena *arena, char manner, Strings operands, Error *error)
{
    const GeObject *object = ge_objects;
    while (operands.count && object->name && !equal(object->name, operands.items[0]))
        object++;
    if (operands.count < 4 || !object->name)
        return fail(error, "-%cattr needs exechost, queue or pe; an attribute; a value; and a name", manner);
    Strings names =
        split(arena, strings_join(arena, (Strings){operands.items + 3, operands.count - 3}, ","), ", ");
    for (size_t i = 0; i < names.count; i++)
        if (!commit(arena,
                    (Change){object, 'm', names.items[i], plain_punctuation(arena, operands.items[2]),
                             operands.items[1], manner},
                    error))
            return false;
    return true;
}

/* `verb` is the option's first letter; `object` is NULL for the complexes. */
static bool act_on(Arena *arena, char verb, const GeObject *object, const char *operand, Error *error)
{
    Change change = {object, (char)tolower((unsigned char)verb), operand};
    if (isupper((unsigned char)verb))
        return load(arena, change, operand, error);
    if (verb == 'd')
        return commit(arena, change, error);
    Scene scene = {arena, fetch_config(arena, error), NULL};
    if (!scene.config || !(scene.nodes = fetch_nodes(arena, error)) ||
        (object && verb != 'a' && verb != 'l' && !check_exists(object, &scene, operand, error)))
        return false;
    change.text = !object ? complexes_format(arena, scene.config)
                  : verb == 'l'
                      ? format(arena, "%s\n", strings_join(arena, object->names(&scene), "\n"))
                      : format_attributes(arena, object, object->show(&scene, operand, verb == 's'));
    if (verb != 's' && verb != 'l')
        return edit(arena, change, error);
    fputs(change.text, stdout);
    return true;
}

static bool obey(Arena *arena, const char *option, Strings operands, Error *error)
{
    if (equal(option + 1, "attr") && strchr("madr", *option))
        return change_one_attribute(arena, *option, operands, error);
    const GeObject *object = ge_objects;
    while (object->name && !equal(object->letter, option + 1) &&
           !equal(option, format(arena, "s%sl", object->letter)))
        object++;
    bool is_table = equal(option + 1, "c") && strchr("smM", *option),
         is_list = object->name && !equal(object->letter, option + 1);
    if (!is_table && (!object->name || !strchr("smMaAd", *option)))
        return fail(error, "invalid option argument \"-%s\"; qconf -help lists those there are", option);
    bool needs_operand =
        isupper((unsigned char)*option) || (!is_table && !is_list && !equal(object->letter, "conf"));
    Strings names =
        isupper((unsigned char)*option) ? operands : split(arena, strings_join(arena, operands, ","), ",");
    if (needs_operand && !names.count)
        return fail(error, "-%s needs a %s", option, isupper((unsigned char)*option) ? "file" : "name");
    for (size_t i = 0; i < MAX(names.count, 1); i++)
        if (!act_on(arena, (char)(is_list ? 'l' : *option), is_table ? NULL : object,
                    names.count ? names.items[i] : GLOBAL, error))
            return false;
    return true;
}

int qconf_main(Arena *arena, Strings words, Error *error)
{
    const char *option = words.count ? flag_name(words.items[0]) : NULL;
    if (!option || equal(option, "help") || equal(option, "-help")) {
        puts(USAGE);
        return !option;
    }
    if (obey(arena, option, (Strings){words.items + 1, words.count - 1}, error))
        return 0;
    ge_say(stderr, "%s", error->message);
    return 1;
}
