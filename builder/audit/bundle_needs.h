/* This finds what a staged bundle needs of a node, for its manifest and its probe. */
#pragma once

#include "audit/audit.h"

/* Fills in `audit->needs`, apart from glibc. Call it after links_check(), which finds that. */
int bundle_needs_find(const struct audit_subject *subject, struct audit *audit, struct error *err);
