/* The probe may link nothing but libc, so this finds values in JSON text without a library. A value
 * is a pointer to its first byte, within a text that scan_document() has accepted. Every function
 * passes NULL through. */
#pragma once

/* Returns the text's one value, or NULL unless all of it is valid JSON. */
const char *scan_document(const char *text);
/* These walk the elements of an array, or the keys of an object. */
const char *scan_first(const char *container);
const char *scan_next(const char *element);
/* Returns the value of a key from scan_first() or scan_next(). */
const char *scan_value_of(const char *key);
const char *scan_member(const char *object, const char *name);
/* Decodes a string, for the caller to free. Returns NULL for any other value. */
char *scan_string(const char *value);
