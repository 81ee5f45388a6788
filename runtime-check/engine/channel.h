/* A channel is a socket between one thread of the engine and one of Python. They take turns to send
 * a message. payload/python/_tfbundle_tf1_channel.py is the other end.
 *
 * A message starts with five 64-bit words: its kind, its number, and how many fields, tensors and
 * further words it has. Those are the size of each field, and then each tensor's type, size, offset
 * in shared memory or 0, rank and dimensions. The fields follow, and then each tensor that is not
 * in shared memory. A tensor of strings holds all their lengths, and then all their bytes. */
#pragma once

#include "engine/link.h"
#include "engine/segment.h"
#include "engine/tensorflow.h"

enum {
    FIELD_LIMIT = 6
};

struct channel {
    struct link link;
    struct segment *segment; /* It is NULL until Python has asked for shared memory. */
    struct channel *next;    /* Its owner may keep a list. */
};

struct field {
    char *data; /* It is from malloc, and a NUL follows it. */
    size_t size;
};

/* A message owns its fields and tensors. In a reply, the kind is a TF_Code, and after a failure the
 * first field is the error's text. */
struct message {
    int64_t kind, number;
    int field_count, tensor_count;
    struct field fields[FIELD_LIMIT];
    struct tf_tensor **tensors;
};

struct channel *channel_open(int fd);
void channel_close(struct channel *channel);
/* These return false if the other end has gone. Sending clears the message. */
bool channel_receive(struct channel *channel, struct message *message);
bool channel_send(struct channel *channel, struct message *message);

/* Adds a copy as the next field. */
void message_add_field(struct message *message, const void *data, size_t size);
/* Sets `status` and returns false if one of the tensors has a type that cannot be sent. */
bool message_can_be_sent(const struct message *message, struct tf_status *status);
void message_clear(struct message *message);
