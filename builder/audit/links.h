/* This part of the audit follows ELF dependencies. */
#pragma once

#include "audit/audit.h"
#include "audit/loader.h"

void links_check(const struct audit_subject *subject, struct audit *audit);
/* Checks only the objects that one process has loaded. */
void links_check_process(const struct audit_subject *subject, const struct loader *loader,
                         struct audit *audit);
