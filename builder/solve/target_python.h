/* A setup.py must be read by the Python that it will run under, with a setuptools of that time. */
#pragma once

#include "solve/solve.h"

/* Installs such a Python in the store, once. `release` is such as "3.7". Where the channel has no
 * Python that works here, it says so and returns the host's. */
const char *target_python_provide(const struct solve *solve, const char *release);
/* Returns that Python if the store has it, or can have it without downloading a Python. Otherwise
 * it returns NULL. Its setuptools is not tried, because that takes a while. */
const char *target_python_at_hand(const struct solve *solve, const char *release);
/* Returns pins of the setuptools and wheel in such a Python. The host's Python gives none. */
struct texts target_python_tools(const struct solve *solve, const char *python);
