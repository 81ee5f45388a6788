#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "base/base.h"

enum {
    CANCELLED = -1
};

/* A signal handler can reach nothing but a global. */
static atomic_int received;

static void remember(int number)
{
    received = number;
}

void interrupt_install(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, 0 };
    /* A second signal is not caught, and one that nohup ignores stays ignored. */
    struct sigaction action = { .sa_handler = remember, .sa_flags = SA_RESTART | SA_RESETHAND };
    for (const int *number = numbers; *number; number++) {
        struct sigaction old;
        if (sigaction(*number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(*number, &action, NULL);
    }
}

void interrupt_cancel(void)
{
    atomic_compare_exchange_strong(&received, &(int){ 0 }, CANCELLED);
}

void interrupt_resume(void)
{
    atomic_compare_exchange_strong(&received, &(int){ CANCELLED }, 0);
}

int interrupt_signal(void)
{
    return received;
}

int interrupt_check(struct error *err)
{
    return received ? error_set(err, "interrupted") : 0;
}

int interrupt_sleep(double seconds, struct error *err)
{
    double end = interrupt_clock_seconds() + seconds;
    while (!received && interrupt_clock_seconds() < end)
        usleep(20000);
    return interrupt_check(err);
}

double interrupt_clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
