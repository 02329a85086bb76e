#include "discovery/discovery.h"

#include "discovery/survey.h"

static const Allotment *own_allotment;

void discovery_keep_to(const Allotment *allotment)
{
    own_allotment = allotment;
}

Inventory *discover_machine(Arena *arena, Strings *notes, Error *error)
{
    Survey survey = {.arena = arena, .root = "", .notes = notes};
    if (!survey_open(&survey, NULL, true, error))
        return NULL;
    survey_cores(&survey, true);
    survey_nvml(&survey);
    survey_pci(&survey);
    if (own_allotment)
        survey_keep_allotted(&survey, own_allotment);
    survey_close(&survey);
    return survey.inventory;
}

Inventory *discover_stand_in(Arena *arena, Error *error)
{
    Survey survey = {.arena = arena};
    if (!survey_open(&survey, NULL, false, error))
        return NULL;
    survey_cores(&survey, false);
    survey_close(&survey);
    return survey.inventory;
}

Inventory *discover_described(Arena *arena, const char *xml_path, Error *error)
{
    Survey survey = {.arena = arena};
    if (!survey_open(&survey, xml_path, true, error))
        return NULL;
    survey_cores(&survey, false);
    survey_pci(&survey);
    survey_close(&survey);
    return survey.inventory;
}
