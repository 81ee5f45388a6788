/* Dotted version numbers. tfbundle uses this module too. */
#pragma once

/* By the first four numbers: 2.9 comes before 2.17. */
int version_compare(const char *left, const char *right);
/* The number at `index` of a dotted version, or 0. */
int version_part(const char *version, int index);
