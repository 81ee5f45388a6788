/* choice.c, choice_trial.c and choice_refusal.c share this. */
#pragma once

#include "draft/choice.h"

struct choosing {
    struct project *project;
    const struct choice_request *request;
    const struct framework *framework;
    struct stacks stacks;
    struct dependencies limits; /* These specifiers of the framework's version are in force. */
    struct texts freed;         /* An option has overruled the pins of these companions. */
};
DEFINE_LIST(choices, struct choice *);

/* Lists the Pythons that the project allows: the preferred one, the usual one, then the newest. */
struct texts choosing_list_pythons(const struct project *project, const char *preferred,
                                   const char *usual, struct version_range range);
/* Returns all the specifiers that hold for this Python, as one. */
struct requirement choosing_join_limits(const struct choosing *choosing, const char *python);
const char *choosing_find_pin(const struct choosing *choosing, const char *python);
/* Returns the release's own build, unless only another suits the nodes and the project's CUDA.
 * `version` is NULL if the limits rule the release out, and `python` if the project's Python does.
 */
struct choice *choosing_try(const struct choosing *choosing, const struct stack *release);
/* Returns why the choice will not do, or NULL. */
const char *choosing_find_objection(const struct choosing *choosing, const struct choice *choice);
/* Names the limits, and where each is from. */
const char *choosing_describe_limits(const struct choosing *choosing);
/* Warns that the choice is not promised to run, if another release is. */
void choosing_offer_promised(const struct choosing *choosing, const struct choice *choice);
/* Says why each release was passed over, and which is the nearest that fits. */
int choosing_refuse(const struct choosing *choosing, struct error *err);
