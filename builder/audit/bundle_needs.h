/* This finds what a bundle needs of a node, for its manifest and its probe. */
#pragma once

#include "audit/audit.h"

/* Fills in `audit->needs`, apart from glibc. Call it after links_check(), which finds that. */
int bundle_needs_find(const struct audit_subject *subject, struct audit *audit, struct error *err);
/* Describes a finished bundle to the probe, from its files and by today's rules. */
int earlier_bundle_describe(struct arena *arena, const struct bundle *bundle, struct json *document,
                            struct error *err);
