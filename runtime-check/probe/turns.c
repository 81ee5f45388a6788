#include "probe/turns.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/bundle.h"
#include "probe/child.h"
#include "probe/cuda_api.h"

enum {
    POLL_MILLISECONDS = 20,
    RELEASE_SECONDS = 2
};

struct message {
    uint64_t subject;
    struct findings findings;
};

/* Anyone on the node can take or call such a name, so only the user's own probes are believed. */
static bool is_own_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* Waits until the other probe hangs up. Returns true if it sent a whole message. */
static bool receive(int fd, double deadline, struct message *message)
{
    size_t size = 0;
    while (size < sizeof(*message) && child_clock() < deadline) {
        if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t length = read(fd, (char *)message + size, sizeof(*message) - size);
        if (length <= 0)
            return false;
        size += (size_t)length;
    }
    return size == sizeof(*message);
}

/* Returns true if the probe that had the turn has sent findings on the same subject. */
static bool take_one(struct turns *turns, uint64_t name, int limit_seconds, bool may_adopt,
                     struct message *message)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "tfbundle-check-%u-%016jx",
             geteuid(), (uintmax_t)name);
    socklen_t size =
        (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1));
    for (double deadline = child_clock() + limit_seconds; child_clock() < deadline;) {
        int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (fd < 0)
            return false;
        if (bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0) {
            turns->fds[turns->count++] = fd;
            return false;
        }
        bool is_taken = errno == EADDRINUSE;
        bool connected = is_taken && connect(fd, (struct sockaddr *)&address, size) == 0;
        bool is_hopeless = !is_taken || (connected && !is_own_user(fd));
        bool received = connected && !is_hopeless && receive(fd, deadline, message);
        close(fd);
        turns->waited = true;
        if (is_hopeless)
            return false;
        if (received && may_adopt && message->subject == turns->subject)
            return true;
        /* The limit is for one probe, and the next in line gets its own. */
        if (received)
            deadline = child_clock() + limit_seconds;
        /* A killed probe's turn ends before its children have released the GPU. */
        if (connected && !received)
            sleep(RELEASE_SECONDS);
        usleep(1000);
    }
    return false;
}

static int compare_names(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool turns_take(struct turns *turns, const char *subject, bool may_adopt, int limit_seconds,
                struct findings *findings)
{
    static struct message message;
    const struct gpu_findings *end = findings->gpus + findings->gpu_count;
    subject = format("%zu %s", sizeof(message), subject);
    for (const struct gpu_findings *gpu = findings->gpus; gpu < end; gpu++)
        subject = format("%s %s %s %d", subject, gpu->bus_id, gpu->uuid, gpu->granted);
    *turns = (struct turns){ .subject = hash_of(subject) };

    /* Probes of different subjects need to take turns only where a context locks others out. */
    uint64_t names[GPU_LIMIT];
    size_t count = 0;
    for (const struct gpu_findings *gpu = findings->gpus; gpu < end; gpu++) {
        if (gpu->outcome.verdict == VERDICT_PASS)
            names[count++] = hash_of(format("%s %s %s", gpu->bus_id, gpu->uuid,
                                            gpu->compute_mode == CU_MODE_DEFAULT ? subject : ""));
    }
    /* Every probe takes its turns in one order, so that no two wait for each other. */
    qsort(names, count, sizeof(names[0]), compare_names);
    for (size_t i = 0; i < count; i++) {
        bool is_repeated = i > 0 && names[i] == names[i - 1];
        if (!is_repeated && take_one(turns, names[i], limit_seconds, may_adopt, &message)) {
            *findings = message.findings;
            return true;
        }
    }
    return false;
}

void turns_finish(const struct turns *turns, const struct findings *findings)
{
    static struct message message;
    message.subject = turns->subject;
    message.findings = *findings;
    for (int i = 0; i < turns->count; i++) {
        for (int fd; (fd = accept(turns->fds[i], NULL, NULL)) >= 0; close(fd)) {
            /* A probe that was stopped while it waited must not hold this one up. */
            struct timeval patience = { .tv_sec = 2 };
            setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
            if (is_own_user(fd))
                send(fd, &message, sizeof(message), MSG_NOSIGNAL);
        }
    }
    turns_let_go(turns);
}

void turns_let_go(const struct turns *turns)
{
    for (int i = 0; i < turns->count; i++)
        close(turns->fds[i]);
}
