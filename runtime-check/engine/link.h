/* A link is a socket with buffers. stdio will not do: TensorFlow calls fflush(NULL) as it writes a
 * checkpoint, and that waits for every stream that a thread is reading from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    LINK_BUFFER_BYTES = 16 << 10
};

struct link {
    int fd;
    bool is_broken; /* A write has failed. */
    size_t unread_from, unread_to, unsent;
    char in[LINK_BUFFER_BYTES], out[LINK_BUFFER_BYTES];
};

/* These two return false if the other end has gone. */
bool link_read(struct link *link, void *data, size_t size);
bool link_flush(struct link *link);
void link_write(struct link *link, const void *data, size_t size);

/* These pass a descriptor over a socket. The second returns -1 when the other end has gone. */
void descriptor_send(int socket, int fd);
int descriptor_receive(int socket);
