/* A gap stops a build only in something that will be loaded. These rules say what will be. */
#pragma once

#include "audit/audit.h"

bool importance_is_module(const struct audit_file *file);
/* A plug-in lies apart from the directories that are searched, and is opened only on demand.
 * Outside a bundle, and for NULL, this is false. */
bool importance_is_plug_in(const struct audit_subject *subject, const struct audit_file *file);
/* Returns true for a program inside a wheel that the framework does not compute with. */
bool importance_is_helper_program(const struct audit_subject *subject,
                                  const struct audit_file *file);
/* Gives a reason to each gap that nothing important meets, and says which parts will not work. */
void importance_excuse_gaps(const struct audit_subject *subject, struct audit *audit);
