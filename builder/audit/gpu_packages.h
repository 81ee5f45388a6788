/* A package that has GPU code is there to use the GPU. If none of that code loads, it fails late or
 * computes on the CPU, so its gaps are never excused. */
#pragma once

#include "audit/audit.h"

/* Fills in `audit->stranded`. The gaps of those files then name both releases of each library. */
void gpu_packages_find_stranded(const struct audit_subject *subject, struct audit *audit);
