/* Discovery on the machine in data/box.xml, with a sysfs of its own and the double of NVML. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "discovery/discovery.h"
#include "discovery/survey.h"
#include "launch/confinement.h"
#include "launch/gpus.h"
#include "testing.h"

#define BOX TEST_DATA "/box.xml"

static const char *summary(Arena *arena, const Item *item)
{
    Text links = text_new(arena);
    for (size_t i = 0; i < item->n_links; i++)
        text_format(&links, " %s@%u", item->links[i]->peer, item->links[i]->mb_per_s);
    return format(arena, "%s #%u %s %s %zuM %s near=%s [%s]%s", item->id, item->number, item->type,
                  item->uuid, (size_t)item->memory_mib, item->pci_address, item->near_cores,
                  strings_join(arena, STRINGS_OF(item, files), " "), links.data);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static Inventory *survey_box(Arena *arena, void (*source)(Survey *), Strings *notes)
{
    static const char *const files[][2] = {
        {"sys/bus/pci/devices/0000:00:00.0/drm/renderD128/dev", "226:128"},
        {"sys/bus/pci/devices/0000:01:00.0/drm/card1/dev", "226:1"},
        {"sys/bus/pci/devices/0000:80:00.0/drm/renderD129/dev", "226:129"},
        {"sys/bus/pci/devices/0000:80:00.0/mem_info_vram_total", "68719476736\n"},
        {"sys/bus/pci/devices/0000:80:00.0/product_name", "AMD Instinct MI210\n"},
        {"sys/bus/pci/devices/0000:80:00.0/unique_id", "5f0e\n"},
        {"sys/bus/pci/devices/0000:81:00.0/drm/renderD130/dev", "226:130"},
        {"proc/driver/nvidia-caps/mig-minors", "gpu0/gi1/access 12\ngpu1/gi1/access 147\ngpu1/gi1/ci0/access "
                                               "148\ngpu1/gi5/access 183\ngpu1/gi5/ci0/access 184\n"},
    };
    Error error;
    char root[] = "/tmp/roster-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < LENGTH(files); i++) {
        const char *path = path_from(arena, root, files[i][0]);
        assert_works(make_directories(arena, path_parent(arena, path), 0700, NULL, &error) &&
                     write_file(path, bytes_of(files[i][1]), 0600, SURVIVE_CRASH, &error));
    }
    Survey survey = {.arena = arena, .root = root, .notes = notes};
    assert_works(survey_open(&survey, BOX, true, &error));
    survey_cores(&survey, true);
    source(&survey);
    survey_close(&survey);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH), 0);
    return survey.inventory;
}

TEST(a_description_gives_cores_cards_and_links)
{
    SCRATCH(arena);
    Error error;
    const Inventory *box = discover_described(&arena, BOX, &error);
    assert_works(box);
    assert_int_equal(box->memory_mib, 16384);
    assert_int_equal(box->n_cores, 4);
    assert_true(box->cores[2]->socket == 1 && box->cores[2]->threads == 2 && !box->cores[2]->n_os_cpus);
    assert_int_equal(box->n_items,
                     6); /* neither the built-in graphics, the console's chip nor the network card */
    assert_string_equal(summary(&arena, box->items[1]),
                        "1 #1 x200_sxm GPU-0001 0M 0000:11:00.0 near=0-1 [] 3@50000");
    assert_true(box->items[4]->vendor == VENDOR__AMD && box->items[5]->vendor == VENDOR__INTEL);
    assert_refused(discover_described(&arena, TEST_DATA "/lab.conf", &error), "is not an XML topology");
    assert_refused(discover_described(&arena, TEST_DATA "/absent.xml", &error), "No such file");
}

TEST(amd_and_intel_cards_come_from_sysfs)
{
    SCRATCH(arena);
    Strings notes = {0};
    const Inventory *box = survey_box(&arena, survey_pci, &notes);
    assert_int_equal(box->n_items, 2);
    assert_string_equal(summary(&arena, box->items[0]),
                        "0 #0 instinct_mi210 GPU-5f0e 65536M 0000:80:00.0 near=2-3 [/dev/dri/renderD129]");
    assert_string_equal(summary(&arena, box->items[1]),
                        "1 #0   0M 0000:81:00.0 near=2-3 [/dev/dri/renderD130]");
    assert_int_equal(box->cores[1]->os_cpus[1], 5);
    assert_string_equal(strings_join(&arena, notes, "|"),
                        "this machine has NVIDIA cards, but no driver offers them");
}

TEST(nvidia_cards_and_slices_come_from_the_driver)
{
    static const char *const modes[] = {"direct", "switch"};
    for (size_t i = 0; i < LENGTH(modes); i++) {
        SCRATCH(arena);
        Strings notes = {0};
        setenv("NVML_DOUBLE", modes[i], 1);
        const Inventory *box = survey_box(&arena, survey_nvml, &notes);
        assert_int_equal(box->n_items, 4);
        assert_string_equal(summary(&arena, box->items[0]),
                            "0 #0 a100_sxm4_40gb GPU-00 40960M 0000:a0:00.0 near=0 [/dev/nvidia3] 1@50000");
        assert_string_equal(summary(&arena, box->items[1]),
                            "1 #1 a100_sxm4_40gb GPU-10 40960M 0000:a1:00.0 near= [/dev/nvidia2] 0@50000");
        assert_string_equal(summary(&arena, box->items[3]),
                            "3 #2 3g.20gb MIG-25 20480M 0000:a2:00.0 near= [/dev/nvidia1 "
                            "/dev/nvidia-caps/nvidia-cap183 /dev/nvidia-caps/nvidia-cap184]");
        assert_string_equal(strings_join(&arena, notes, "|"), "NVIDIA card 3 is left out: GPU is lost");
    }
}

TEST(a_broken_driver_is_reported)
{
    SCRATCH(arena);
    Strings notes = {0};
    setenv("NVML_DOUBLE", "broken", 1);
    assert_int_equal(survey_box(&arena, survey_nvml, &notes)->n_items, 0);
    assert_string_equal(strings_join(&arena, notes, "|"),
                        "the NVIDIA driver does not start: Driver/library version mismatch");
}

/* Three NVIDIA cards, of which the second may be in slices, and one AMD card. Any devices do for their files.
 */
static const char *variables_for(Arena *arena, const char *granted, bool can_fence, bool sliced)
{
    static char *const files[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random"};
    Assignment *assignment = NEW(arena, assignment);
    Launch *launch = assignment->launch = NEW(arena, launch);
    assignment->means = NEW(arena, means);
    for (Control control = 0; control < CONTROLS; control++)
        ADD(arena, assignment->means, homes, can_fence ? "cgroups" : "");
    for (uint32_t i = 0; i < LENGTH(files); i++) {
        Item *item = NEW(arena, item);
        item->map = "gpu";
        item->vendor = i < 3 ? VENDOR__NVIDIA : VENDOR__AMD;
        item->number = i % 3;
        item->slice = sliced && i == 1;
        item->uuid = format(arena, "%s-%u", item->slice ? "MIG" : "GPU", i);
        ADD(arena, item, files, files[i]);
        ADD(arena, launch, items, item);
        if (strchr(granted, (int)('0' + i)))
            ADD(arena, launch, granted, i);
    }
    Environment environment = {.arena = arena};
    environment_put(&environment, "HIP_VISIBLE_DEVICES=7");
    environment_put(&environment, "CUDA_VISIBLE_DEVICES=7");
    gpus_set_variables(&environment, assignment, NULL);
    assert_null(environment_get(&environment, "HIP_VISIBLE_DEVICES"));
    return format(arena, "cuda=%s rocr=%s", environment_get(&environment, "CUDA_VISIBLE_DEVICES") ?: "unset",
                  environment_get(&environment, "ROCR_VISIBLE_DEVICES") ?: "unset");
}

TEST(a_job_is_told_numbers_that_are_right_inside_it)
{
    SCRATCH(arena);
    assert_string_equal(variables_for(&arena, "12", false, false), "cuda=1,2 rocr=");
    assert_string_equal(variables_for(&arena, "12", true, false), "cuda=0,1 rocr=");
    assert_string_equal(variables_for(&arena, "", true, false), "cuda= rocr=");
    assert_string_equal(variables_for(&arena, "3", true, false), "cuda=unset rocr=0");
    assert_string_equal(variables_for(&arena, "1", true, true), "cuda=MIG-1 rocr=");
    assert_string_equal(variables_for(&arena, "2", true, true), "cuda=0 rocr=");
    assert_string_equal(variables_for(&arena, "2", false, true), "cuda=GPU-2 rocr=");
}

RUN_TESTS(T(a_description_gives_cores_cards_and_links), T(amd_and_intel_cards_come_from_sysfs),
          T(nvidia_cards_and_slices_come_from_the_driver), T(a_broken_driver_is_reported),
          T(a_job_is_told_numbers_that_are_right_inside_it))
