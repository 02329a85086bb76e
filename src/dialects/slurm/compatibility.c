#include "dialects/slurm/compatibility.h"

#include <stdio.h>
#include <stdlib.h>

#include "dialects/slurm/wishes.h"

typedef struct {
    const Option *option;
    Text commands;
    size_t place;
} Entry;

static int by_name(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    return strcmp(a->option->name, b->option->name) ?: (a->place > b->place) - (a->place < b->place);
}

static const char *treatment(const Option *option)
{
    if (option_is_honoured(option))
        return "honoured";
    return !option->set ? "refused" : option->set == set_nothing ? "hint" : "hint, with a warning";
}

static void print_entry(Arena *arena, const Entry *entry)
{
    const Option *option = entry->option;
    printf("| `--%s`%s | %s | %s | ", option->name,
           option->letter ? format(arena, " `-%c`", option->letter) : "", entry->commands.data,
           treatment(option));
    for (const char *at = option->help ?: "another spelling"; *at; at++)
        printf("%s%c", *at == '|' ? "\\" : "", *at);
    puts(" |");
}

void print_compatibility(Arena *arena)
{
    const struct {
        const char *name;
        OptionTable table;
    } commands[] = {{"sbatch", sbatch_options(arena)},
                    {"salloc", salloc_options(arena)},
                    {"srun", srun_options(arena, false)}};
    Entry *entries = arena_allocate(arena, 0);
    size_t count = 0;
    for (size_t c = 0; c < LENGTH(commands); c++) {
        for (size_t o = 0; o < commands[c].table.count; o++) {
            const Option *option = &commands[c].table.items[o];
            size_t i = 0;
            while (i < count && (!equal(entries[i].option->name, option->name) ||
                                 !equal(entries[i].option->help ?: "", option->help ?: "")))
                i++;
            if (i == count)
                APPEND(arena, entries, count, (Entry){option, text_new(arena), i});
            text_separate(&entries[i].commands, ", ");
            text_add(&entries[i].commands, commands[c].name);
        }
    }
    qsort(entries, count, sizeof *entries, by_name);
    puts("# Options of sbatch, salloc and srun\n\n"
         "`roster check --options` prints this page. A hint is accepted and changes nothing; a refused "
         "option\n"
         "stops the command.\n\n"
         "| Option | Commands | It is | What it does, or why not |\n|---|---|---|---|");
    for (size_t i = 0; i < count; i++)
        print_entry(arena, &entries[i]);
}
