/* These are the parts of TensorFlow's C API that the engine calls. They are looked up at run time,
 * so that tfbundle builds without TensorFlow. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* These have the values of TF_Code and TF_DataType. */
enum {
    TF_OK = 0,
    TF_FAILED_PRECONDITION = 9,
    TF_INTERNAL = 13
};
enum {
    TF_STRING = 7,
    TF_RESOURCE = 20,
    TF_VARIANT = 21
};

struct tf_buffer {
    const void *data;
    size_t length;
    void (*release)(void *data, size_t length);
};

struct tf_string {
    uint64_t opaque[3];
};

struct tf_status;
struct tf_tensor;
struct tf_options;
struct tf_session;
struct tf_graph;
struct tf_devices;
struct tf_builder;
struct tf_construction;
struct tf_context;

extern struct tensorflow {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define FUNCTION(result, name, parameters) result(*name) parameters;
#include "engine/functions.def"
#undef FUNCTION
} tf;

/* Fills in `tf`, or ends the program. */
void tensorflow_load(const char *library);
