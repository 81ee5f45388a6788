/* Finds values in JSON text without building a tree. A value is a pointer to its first byte, and
 * every function passes NULL through. The probe may link nothing but libc. */
#pragma once

const char *json_member(const char *object, const char *key);
/* The first element of an array, and the one after an element. */
const char *json_first(const char *array);
const char *json_next(const char *element);
/* A copy of a string, or NULL for any other value. Escapes other than \" and \\ are kept. */
char *json_string(const char *value);
