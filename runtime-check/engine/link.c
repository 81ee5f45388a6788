#include "engine/link.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "engine/fatal.h"

bool link_read(struct link *link, void *data, size_t size)
{
    for (char *at = data; size;) {
        size_t count = link->unread_to - link->unread_from;
        if (count == 0) {
            bool is_direct = size >= sizeof(link->in);
            ssize_t got = TEMP_FAILURE_RETRY(
                read(link->fd, is_direct ? at : link->in, is_direct ? size : sizeof(link->in)));
            if (got <= 0)
                return false;
            link->unread_from = 0;
            link->unread_to = is_direct ? 0 : (size_t)got;
            count = is_direct ? (size_t)got : 0;
        } else {
            count = count < size ? count : size;
            memcpy(at, link->in + link->unread_from, count);
            link->unread_from += count;
        }
        at += count;
        size -= count;
    }
    return true;
}

static void write_whole(struct link *link, const char *data, size_t size)
{
    while (size && !link->is_broken) {
        ssize_t sent = TEMP_FAILURE_RETRY(write(link->fd, data, size));
        link->is_broken = sent < 0;
        data += sent;
        size -= (size_t)sent;
    }
}

bool link_flush(struct link *link)
{
    write_whole(link, link->out, link->unsent);
    link->unsent = 0;
    return !link->is_broken;
}

void link_write(struct link *link, const void *data, size_t size)
{
    if (size > sizeof(link->out) - link->unsent)
        link_flush(link);
    if (size > sizeof(link->out)) {
        write_whole(link, data, size);
        return;
    }
    memcpy(link->out + link->unsent, data, size);
    link->unsent += size;
}

struct parcel {
    char byte;
    struct iovec content;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr describe(struct parcel *parcel)
{
    *parcel = (struct parcel){ .content = { &parcel->byte, 1 } };
    return (struct msghdr){ .msg_iov = &parcel->content,
                            .msg_iovlen = 1,
                            .msg_control = parcel->control,
                            .msg_controllen = sizeof(parcel->control) };
}

void descriptor_send(int socket, int fd)
{
    struct parcel parcel;
    struct msghdr header = describe(&parcel);
    struct cmsghdr rights = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
    memcpy(parcel.control, &rights, sizeof(rights));
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&header)), &fd, sizeof(fd));
    sendmsg(socket, &header, 0); /* A failure shows when nothing answers. */
}

int descriptor_receive(int socket)
{
    struct parcel parcel;
    struct msghdr header = describe(&parcel);
    int fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC)) <= 0)
        return -1;
    if (!CMSG_FIRSTHDR(&header))
        fatal("cannot open a channel", strerror(EMFILE));
    memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof(fd));
    return fd;
}
