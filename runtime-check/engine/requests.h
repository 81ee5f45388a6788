/* This answers what Python asks on one channel. */
#pragma once

#include "engine/channel.h"

/* _tfbundle_tf1_engine.py has the same list. Each comment gives a request's fields, and then its
 * reply's. In a list of names, a NUL ends each. */
enum request_kind {
    /* These are about the session that the request's number names. */
    REQUEST_RUN,     /* directory, handle, feeds, fetches, targets, RunOptions: RunMetadata */
    REQUEST_SET_UP,  /* feeds, fetches, targets: the handle of a partial run */
    REQUEST_EXTEND,  /* GraphDef */
    REQUEST_DEVICES, /* none: a line for each device */
    REQUEST_CLOSE,
    REQUEST_DELETE,

    REQUEST_OPEN,  /* ConfigProto: the reply's number names the new session */
    REQUEST_RESET, /* ConfigProto, containers */
    REQUEST_LACKS, /* operations: those that TensorFlow lacks, and its version */
    REQUEST_GPUS,  /* none: a line for each GPU that the driver shows */
    REQUEST_SHARE  /* none: a descriptor of as much shared memory as the number says comes first */
};

/* Returns when Python has closed the channel. */
void requests_serve(struct channel *channel);
