/* The engine runs the graphs of a TensorFlow 1 on a current TensorFlow's library. The bundle's
 * Python starts it with the library's path and the number of a control socket, which carries
 * nothing but new channels, in both directions. docs/engine.md describes it for users. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/versions.h"
#include "engine/callbacks.h"
#include "engine/fatal.h"
#include "engine/requests.h"

/* A terminal or a scheduler signals all of a job's processes. Python decides what follows, and may
 * need the engine for a last checkpoint. */
static void follow_python(void)
{
    static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, 0 };
    for (const int *number = ignored; *number; number++)
        signal(*number, SIG_IGN);
    /* Python's forked children keep the control socket open after Python has ended. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void *serve(void *channel)
{
    requests_serve(channel);
    channel_close(channel);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fatal("it is no command", "'import tensorflow' in the bundle's Python uses it");
    follow_python();
    int control = version_part(argv[2], 0);
    fcntl(control, F_SETFD, FD_CLOEXEC);
    tensorflow_load(argv[1]);
    callbacks_register(control);
    for (int fd; (fd = descriptor_receive(control)) >= 0;) {
        pthread_t thread;
        int failure = pthread_create(&thread, NULL, serve, channel_open(fd));
        if (failure)
            fatal("cannot start a thread", strerror(failure));
        pthread_detach(thread);
    }
    /* TensorFlow's destructors would run under the steps that are still going. */
    _exit(0);
}
