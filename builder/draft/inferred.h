/* A project needs more than its lists say. This adds what its entry points import and, where it has
 * no list, what its instructions install. A module is never looked for on PyPI by its name: only
 * the table of modules or the project's own words can bring a package. */
#pragma once

#include "inputs/project.h"
#include "packaging/modules_table.h"

struct needed_module {
    struct module_source source;
    const struct used_module *use; /* This is its first import. */
    const struct mention *mention; /* Unless NULL, the project names its package here. */
    struct dependency *dependency; /* Unless NULL, this brings it. */
    bool is_provided;              /* Another package has it, as far as names can tell. */
};
DEFINE_LIST(needed_modules, struct needed_module *);

/* Call it after project_translate(). Each dependency for a module starts out held. */
struct needed_modules inferred_add(struct project *project, bool has_stack);
/* Lists the names of the packages that the project asks for. */
struct texts inferred_list_declared(const struct project *project);
/* Releases the dependency of each module that none of these packages provides. Returns true if
 * there was one. */
bool inferred_release(const struct needed_modules *needed, const struct texts *present);
void inferred_hold(const struct needed_modules *needed);
/* Says what was added, and what could not be. */
void inferred_explain(struct project *project, const struct needed_modules *needed);
/* Lists the imports as statements for the recipe, one for each module. */
struct texts inferred_list_imports(const struct project *project);
/* Returns true if the entry points import this module, or one below it. */
bool inferred_is_imported(const struct project *project, const char *module);
