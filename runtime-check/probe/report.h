/* Prints the findings. */
#pragma once

#include "probe/findings.h"
#include "probe/needs.h"

void report_text(const struct needs *needs, const struct findings *findings);
