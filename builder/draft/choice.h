/* Chooses the newest stack of the table that suits the user's wishes and nodes. */
#pragma once

#include "inputs/project.h"
#include "recipe/node_fit.h"
#include "recipe/stacks.h"

struct choice {
    const struct stack *stack;
    const char *python;  /* its first two numbers */
    const char *version; /* of the framework */
    struct node_fit fit;
};

/* `framework` may be NULL; then the wishes decide, or else it is TensorFlow. The error says why
 * each release was passed over. */
int choice_make(struct project *project, const char *framework, const struct gpu_node *node,
                struct choice *choice, struct error *err);

/* What a recipe says of its framework. All three are NULL if it pins none. */
struct recipe_framework {
    const char *name, *version;
    const char *requirement; /* NULL for one of its "files" */
};
struct recipe_framework choice_framework_of(struct arena *arena, const struct recipe *recipe);
/* The first two numbers of the Python that it names, or NULL. */
const char *choice_python_of(struct arena *arena, const struct recipe *recipe);
bool choice_is_python(const struct dependency *dependency);
/* Whether a wish for Python allows some patch of this release. */
bool choice_allows_python(const struct dependency *dependency, const char *release);
