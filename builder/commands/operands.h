/* In a project with a tfbundle.json, commands need no RECIPE or BUNDLE. */
#pragma once

#include "cli/command.h"
#include "workflows/checkout_update.h"

/* `typed` may be NULL in each of these. This one returns 1 if it opened a checkout, and 0 if
 * `typed` names something else. */
int operand_checkout(const struct args *args, const char *typed, struct checkout *checkout,
                     struct error *err);
/* A project stands for its recipe, and an overlay for its bundle's. */
int operand_recipe(const struct args *args, const char *typed, struct recipe **recipe,
                   struct error *err);
/* A checkout stands for its bundle, which is first brought up to date. */
int operand_bundle(const struct args *args, const char *typed, const char **bundle,
                   struct error *err);

/* Reads the options that a checkout keeps, and those of its build. */
int operand_read_update(const struct args *args, struct update_request *request, struct error *err);
struct build_request operand_read_build(const struct args *args);
/* Runs the update, and reports what it did. */
int operand_update(const struct args *args, struct checkout *checkout,
                   const struct update_request *request, struct update_result *result,
                   struct error *err);
void operand_report_build(const struct args *args, const struct build_result *result);
/* Says whether the recipe runs on the saved nodes, if that is known. */
int operand_judge_nodes(const struct args *args, const struct recipe *recipe, struct error *err);
/* Gives the platform of --platform, or else of the saved nodes, or else of the host. */
int operand_platform(const struct args *args, const struct platform **platform, struct error *err);
/* Refuses a recipe for another platform than --platform names. */
int operand_check_platform(const struct args *args, const struct recipe *recipe, struct error *err);
