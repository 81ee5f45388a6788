/* Each runs the tests of one file, and returns how many failed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"

int group_turns(struct arena *arena);
int group_url_secrets(struct arena *arena);
