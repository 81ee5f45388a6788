/* Tries one GPU. Runs in a child process. */
#pragma once

#include "probe/driver.h"

bool gpu_try(const struct cuda *cuda, const struct needs *needs, struct findings *findings,
             int index);
