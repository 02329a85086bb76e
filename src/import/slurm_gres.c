/* A node's Gres in slurm.conf, and its devices in gres.conf. */
#include <strings.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "import/slurm_syntax.h"

static bool take_later(Draft *draft, void *field, Pair pair, Error *error)
{
    return true;
}

static const SlurmKey gpu_keys[] = {
    {"NodeName Name Type File Cores Count", take_later},
    {"AutoDetect Links Flags", take_needless},
    {"MultipleFiles", NULL, 0, NULL, "MIG slices are discovered"},
    {"*", NULL, 0, NULL},
};

typedef struct {
    const char *type, *cores, *file;
    uint32_t id;
    bool off;
} Card;

typedef struct {
    Card *items;
    size_t count;
} Cards;

static bool add_card(Arena *arena, Cards *cards, Card card, Error *error)
{
    card.id = (uint32_t)cards->count;
    APPEND(arena, cards->items, cards->count, card);
    return (cards->count < BITSET_SIZE || fail(error, "a node can have at most %u GPUs", BITSET_SIZE - 1)) &&
           (!*card.type || check_is_name(card.type, error));
}

/* NAME[:TYPE][:no_consume][:COUNT]. The GPUs among them are added to `cards`. */
static bool read_declared(Draft *draft, Arena *arena, NodeSettings *node, const char *entry, Cards *cards,
                          uint32_t *shards, Error *error)
{
    Strings parts = split(arena, copy_bytes(arena, entry, strcspn(entry, "(")), ":");
    const char *name = parts.count ? parts.items[0] : "";
    uint32_t count = 1;
    bool has_count = parts.count > 1 && is_among("[0-9]*", parts.items[parts.count - 1]) &&
                     !is_among("*[!0-9KMGTP]* *[KMGTP]?*", parts.items[parts.count - 1]);
    bool is_small = !has_count || parse_count(parts.items[--parts.count], 0, MAX_TASKS, &count, error);
    if (is_among(RESOURCE_GPU, name)) {
        const char *type = parts.count > 1 && !is_among("no_consume", parts.items[1]) ? parts.items[1] : "";
        for (uint32_t i = 0; is_small && i < count; i++)
            if (!add_card(arena, cards, (Card){type, "", ""}, error))
                return false;
        return is_small;
    }
    if (is_among("shard", name) && is_small)
        *shards += MIN(count, WHOLE * BITSET_SIZE);
    else if (is_among("mps", name))
        draft_omit(draft, "Gres=%s: jobs share a card by asking for a part, as in --gres=gpu:0.25", entry);
    else if (!is_small || count >= BITSET_SIZE || parts.count > 1 || !is_name(name))
        draft_omit(draft, "Gres=%s: other resources than GPUs have no type, and a count up to %u", entry,
                   BITSET_SIZE - 1);
    else if (count)
        draft_add_count(draft, node, copy_text(draft->arena, name), count);
    return true;
}

static bool read_devices(Draft *draft, Arena *arena, const SlurmNode *node, Cards *cards, Error *error)
{
    for (size_t i = 0; i < node->device_count; i++) {
        const Statement *line = node->devices[i];
        Card card = {statement_value(line, "Type") ?: "", statement_value(line, "Cores") ?: ""};
        Strings files;
        Bitset cores;
        draft->line = &line->line;
        if (!hostlist_expand(arena, statement_value(line, "File") ?: "", &files, error) ||
            !bitset_parse(strings_join(arena, split(arena, card.cores, "[],"), ","), &cores, error))
            return false;
        card.cores = bitset_format(arena, &cores);
        for (size_t f = 0; f < files.count; f++) {
            card.file = files.items[f];
            if ((*card.file != '/' && !fail(error, "the device file %s needs its full path", card.file)) ||
                !add_card(arena, cards, card, error))
                return false;
        }
    }
    draft->line = node->line;
    return true;
}

/* Slurm offers only as many as slurm.conf declares. A type that gres.conf leaves out is the next declared. */
static void match_declared(Cards devices, Cards declared)
{
    for (Card *device = devices.items; device < devices.items + devices.count; device++) {
        size_t at = 0;
        while (at < declared.count &&
               (declared.items[at].off || (*device->type && *declared.items[at].type &&
                                           strcasecmp(device->type, declared.items[at].type) != 0)))
            at++;
        device->off = at == declared.count;
        if (device->off)
            continue;
        device->type = or_else(declared.items[at].type, device->type);
        declared.items[at].off = true; /* it is taken */
    }
}

/* Where the files carry NVIDIA's numbers those are the ids, and the cards in between are not to be used. */
static Bitset number_by_files(Cards cards)
{
    Bitset taken = {0}, none = {0};
    uint32_t ids[BITSET_SIZE], last = 0;
    for (size_t i = 0; i < cards.count; i++) {
        Error not_numbered;
        if (!parse_count(after_prefix(basename(cards.items[i].file), "nvidia") ?: "", 0, BITSET_SIZE - 2,
                         &ids[i], &not_numbered) ||
            bitset_has(&taken, ids[i]))
            return none;
        bitset_add(&taken, ids[i]);
        last = MAX(last, ids[i]);
    }
    for (size_t i = 0; i < cards.count; i++)
        cards.items[i].id = ids[i];
    Bitset all = bitset_below(last);
    return bitset_without(&all, &taken);
}

static void write_cards(Draft *draft, NodeSettings *node, Cards cards, uint32_t shards)
{
    Arena *arena = draft->arena;
    for (size_t first = 0, end; first < cards.count; first = end) {
        SCRATCH(scratch);
        const Card *card = &cards.items[first];
        Strings files = {0};
        for (end = first; end < cards.count && cards.items[end].id == card->id + (end - first) &&
                          equal(cards.items[end].type, card->type) &&
                          equal(cards.items[end].cores, card->cores) && cards.items[end].off == card->off;
             end++)
            if (*cards.items[end].file)
                strings_add(&scratch, &files, cards.items[end].file);
        ItemSettings *gpus = draft_add_gpus(draft, node, card->id, (uint32_t)(end - first));
        Bitset cores = bitset_of(card->cores),
               all = bitset_below(MIN((size_t)node->sockets * node->cores_per_socket, BITSET_SIZE));
        if (node->sockets && !bitset_within(&cores, &all))
            draft_omit(draft, "Cores=%s in gres.conf, which is past the node's last core", card->cores);
        else
            gpus->cores = copy_text(arena, card->cores);
        gpus->type = copy_text(arena, card->type);
        gpus->files = hostlist_format(arena, files);
        gpus->off = card->off;
        gpus->shards = card->off ? 0 : MIN(shards, WHOLE);
    }
}

static bool equip(Draft *draft, const DraftNode *node, Error *error)
{
    SCRATCH(scratch);
    const SlurmNode *slurm = node->extra;
    Cards declared = {0}, devices = {0};
    uint32_t shards = 0;
    Strings entries = split(&scratch, slurm->gres, ",");
    draft->line = slurm->line;
    for (size_t i = 0; i < entries.count; i++)
        if (!read_declared(draft, &scratch, node->settings, entries.items[i], &declared, &shards, error))
            return fail_within(error, "%s", "Gres");
    if ((declared.count && !read_devices(draft, &scratch, slurm, &devices, error)) ||
        !draft_spend(draft, entries.count + (declared.count + devices.count) * (1 + declared.count / 64),
                     error))
        return false;
    if (!declared.count)
        return true;
    if (devices.count && devices.count < declared.count)
        draft_omit(draft, "%zu of the GPUs in Gres=%s, which have no File in gres.conf",
                   declared.count - devices.count, slurm->gres);
    if (!devices.count && !equal(declared.items[0].type, declared.items[declared.count - 1].type))
        draft_remark(draft,
                     "no File says which card of Gres=%s has which type, so they are taken in that order",
                     slurm->gres);
    if (devices.count)
        match_declared(devices, declared);
    Bitset gaps = number_by_files(devices);
    write_cards(draft, node->settings, devices.count ? devices : declared, shards / (uint32_t)declared.count);
    if (bitset_count(&gaps)) {
        ItemSettings *unused = draft_add_gpus(draft, node->settings, 0, 1);
        unused->ids = bitset_format(draft->arena, &gaps);
        unused->off = true;
    }
    return true;
}

/* A line with no NodeName is for every node. */
static bool hand_out(Draft *draft, const Statement *statement, Error *error)
{
    SCRATCH(scratch);
    const char *list = statement_value(statement, "NodeName");
    Strings names = {0};
    if (list && !hostlist_expand(&scratch, list, &names, error))
        return false;
    for (const DraftNode *node = draft->nodes; !list && node; node = node->hh.next)
        APPEND(&scratch, names.items, names.count, node->settings->names);
    for (size_t i = 0; i < names.count; i++) {
        const DraftNode *node = draft_find_node(draft, names.items[i]);
        SlurmNode *slurm = node ? node->extra : NULL;
        if (slurm && strcasestr(slurm->gres, RESOURCE_GPU))
            APPEND(draft->arena, slurm->devices, slurm->device_count, statement);
        else if (list)
            draft_omit(draft, "GPUs of nodes that have none in slurm.conf");
    }
    return draft_spend(draft, names.count, error);
}

bool read_slurm_gres(Draft *draft, Statements statements, Error *error)
{
    for (size_t i = 0; i < statements.count; i++) {
        const Statement *statement = &statements.items[i];
        if (!statement_is_for_gres(statement))
            continue;
        const char *name = statement_value(statement, "Name");
        draft->line = &statement->line;
        if (!name || is_among(RESOURCE_GPU, name)) {
            if (!statement_apply(draft, statement, 0, gpu_keys, draft, error) ||
                (name && !hand_out(draft, statement, error)))
                return false;
        } else if (statement_value(statement, "File")) {
            draft_omit(draft, "the device files of %s: only GPUs are fenced", name);
        }
    }
    for (const DraftNode *node = draft->nodes; node; node = node->hh.next)
        if (!equip(draft, node, error))
            return false;
    return true;
}
