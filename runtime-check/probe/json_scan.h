/* Finds values in JSON text without building a tree. The probe may link nothing but libc.
 *
 * A value is a pointer to its first byte, within a text that scan_document() has accepted. Every
 * function passes NULL through. */
#pragma once

/* The text's one value, or NULL unless all of it is valid JSON. */
const char *scan_document(const char *text);
/* The first element of an array or the first key of an object, and the one that follows. */
const char *scan_first(const char *container);
const char *scan_next(const char *element);
/* The value that belongs to a key from scan_first() or scan_next(). */
const char *scan_value_of(const char *key);
const char *scan_member(const char *object, const char *name);
/* A string with its escapes decoded, for the caller to free. NULL for any other value. */
char *scan_string(const char *value);
