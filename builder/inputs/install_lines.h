/* This reads what a project's README, install scripts, containers and notebooks say to install.
 * Each package becomes one of the project's mentions. No line is ever run. */
#pragma once

#include "formats/shell_commands.h"
#include "inputs/code_tree.h"
#include "inputs/project.h"

struct install_lines {
    struct project *project;
    const struct code_tree *tree;
    const char *label;  /* This file is being read. */
    struct texts lists; /* The lines install from these files of the tree. */
};

/* Returns the lists that they name. */
struct texts install_lines_read(struct project *project, const struct code_tree *tree);

/* Only this directory calls the rest. */
void install_lines_read_command(struct install_lines *lines, const char *place,
                                const struct shell_command *command);
/* Adds a mention that is taken if the project has no list. Returns NULL for a bad `spec`. */
struct mention *install_lines_add(struct install_lines *lines, enum dependency_kind kind,
                                  const char *place, const char *spec);
void containers_read_dockerfile(struct install_lines *lines, const char *text);
void containers_read_cog(struct install_lines *lines, const char *text);
