/* What a staged bundle needs of a node, for its manifest and its probe. */
#pragma once

#include "audit/audit.h"

/* Fills in `audit->needs`, but for glibc, which the links give. The gaps must be known. */
int bundle_needs_find(const struct audit_subject *subject, struct audit *audit, struct error *err);
