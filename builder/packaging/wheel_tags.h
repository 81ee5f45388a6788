/* The tags in a wheel's file name say where it can be installed. */
#pragma once

#include "tables/platform.h"

/* `python` is a release of CPython, such as "3.9". */
bool wheel_tags_fit(const char *file_name, const struct platform *target, const char *python,
                    const char *glibc);
