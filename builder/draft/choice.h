/* This chooses the newest stack of the table that suits the user's project and nodes. */
#pragma once

#include "inputs/project.h"
#include "recipe/node_fit.h"
#include "recipe/stacks.h"

struct choice {
    const struct stack *stack;
    const char *python;  /* It has two numbers, such as "3.9". */
    const char *version; /* This is the framework's version. */
    struct node_fit fit;
};

/* With a NULL `framework`, the project decides, or else it is TensorFlow. The error says why each
 * release was passed over. */
int choice_make(struct project *project, const char *framework, const struct gpu_node *node,
                struct choice *choice, struct error *err);

/* All three are NULL if the recipe pins no framework. */
struct recipe_framework {
    const char *name, *version;
    const char *requirement; /* It is NULL if the framework is one of the recipe's "files". */
};
struct recipe_framework choice_framework_of(struct arena *arena, const struct recipe *recipe);
/* Returns the first two numbers of the Python that the recipe names, or NULL. */
const char *choice_python_of(struct arena *arena, const struct recipe *recipe);
bool choice_is_python(const struct dependency *dependency);
/* Returns true if a dependency on Python allows some patch of this release. */
bool choice_allows_python(const struct dependency *dependency, const char *release);
