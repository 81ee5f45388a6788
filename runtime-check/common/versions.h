#pragma once

/* Compares the first six numbers, so 2.9 comes before 2.17. */
int version_compare(const char *left, const char *right);
/* Returns the number at `index` of a dotted version, or 0. */
int version_part(const char *version, int index);
