/* This checks a JSON object that a person may have typed against a table of its keys. */
#pragma once

#include "formats/json.h"

enum schema_type {
    SCHEMA_TEXT,
    SCHEMA_COUNT,
    SCHEMA_FLAG,
    SCHEMA_TEXTS,
    SCHEMA_TEXT_MAP,
    SCHEMA_OBJECT,
    SCHEMA_OBJECTS,
};

struct schema_key {
    const char *name; /* NULL ends a table. */
    enum schema_type type;
    bool required;
    /* If set, this judges each string, and `expected` says what it wants. */
    bool (*accepts)(const char *text);
    const char *expected;
    const struct schema_key *members; /* These are the keys of each object. */
};

/* Errors start with "LABEL:LINE:COLUMN". */
int schema_check(const char *label, const struct json *object, const struct schema_key *keys,
                 struct error *err);
int schema_check_format(const char *label, const struct json *object, int64_t known,
                        struct error *err);
