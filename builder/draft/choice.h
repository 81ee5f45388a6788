/* This chooses the stack of the table that suits the user's project and nodes. Evidence counts in
 * this order: options, pins of the framework, pins of its companions, the code, a pin of CUDA, and
 * the date. Where none decides, the newest stack is taken. */
#pragma once

#include "inputs/project.h"
#include "recipe/node_fit.h"
#include "recipe/stacks.h"

struct choice_request {
    const struct framework *framework; /* With NULL the project decides. */
    const struct gpu_node *node;
    const char *day, *python; /* Each is a preference, or NULL. */
};

struct choice {
    const struct stack *stack;
    const char *python;   /* It has two numbers, such as "3.9". */
    struct texts pythons; /* These would do too, with the chosen one among them. */
    const char *version;  /* This is the framework's version. */
    const char *cuda;     /* Unless NULL, the makers' own build for this CUDA is taken. */
    const struct catalogue_entry *needs;
    struct node_fit fit;
};

/* The error says why each release was passed over. */
int choice_make(struct project *project, const struct choice_request *request,
                struct choice *choice, struct error *err);
/* Chooses only a Python. */
int choice_without_framework(struct project *project, const struct choice_request *request,
                             struct choice *choice, struct error *err);
