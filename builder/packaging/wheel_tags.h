/* The tags in a wheel's file name say where it can be installed. */
#pragma once

#include "tables/platform.h"

/* `python` is a release of CPython, such as "3.9". */
bool wheel_tags_fit(const char *file_name, const struct platform *target, const char *python,
                    const char *glibc);
/* Of two wheels that fit, pip takes the one of higher rank. */
int wheel_tags_rank(const char *file_name);
/* Returns the N of the oldest glibc 2.N that the wheel runs on, or 0 if it names none. */
int wheel_tags_glibc_minor(const char *file_name);
