/* The part of the audit that follows ELF dependencies. */
#pragma once

#include "audit/audit.h"

void links_check(const struct assembly *assembly, struct audit *audit);
