/* ship --list, --rollback and --prune. */
#pragma once

#include "commands/command.h"
#include "site/shelf.h"

int versions_list(const struct args *args, const struct shelf *shelf, struct error *err);
int versions_roll_back(const struct args *args, const struct shelf *shelf, struct error *err);
int versions_prune(const struct args *args, const struct shelf *shelf, struct error *err);
