/* The table lists the builds that were published. A site's mirror may have fewer, so this holds
 * what the channel and the index have answered. Whatever was not asked counts as offered. */
#pragma once

#include "inputs/project.h"
#include "recipe/stacks.h"

struct offers {
    struct map conda; /* Each package that was asked about has conda-forge's records of it. */
    struct map
        extensions; /* Each release has the pairs of name and version that need its C++ ABI. */
    struct texts companions; /* The project names these, which stand in for unknown extensions. */
    bool lacks_index; /* The index of the framework's makers has not the build that was tried. */
};

/* Returns true if this build exists for the version and the Python, with those extensions. */
bool offers_have(const struct offers *offers, const struct stack *stack, const char *version,
                 const char *python);
struct texts offers_list_companions(const struct project *project,
                                    const struct framework *framework);
/* Returns the specs of conda-forge's build and its extensions. Without a solution, the project's
 * own lines name those. */
struct texts offers_list_specs(const struct offers *offers, const struct project *project,
                               const struct stack *stack, const char *version);
