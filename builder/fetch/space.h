/* This says what a command will download and write, and refuses early if that will not fit. */
#pragma once

#include "fetch/fetch.h"

/* `bundle` is the directory to be built, or NULL when only fetching. */
int fetch_announce(const struct fetch *fetch, const char *bundle, bool check_space,
                   struct error *err);
