/* Shows the audit a staged bundle as it will be once it is activated. */
#pragma once

#include "assemble/assembly.h"
#include "audit/audit.h"

int audit_stage(const struct assembly *assembly, struct audit *audit, struct error *err);
