/* Ctrl-C and SIGTERM become an ordinary error, so that every step cleans up after itself. */
#pragma once

#include "base/error.h"

void interrupt_install(void);
/* After a failure, this stops the other threads as a signal would. Resume once they have ended. */
void interrupt_cancel(void);
void interrupt_resume(void);
/* Returns the signal that arrived, -1 while work is cancelled, or 0. */
int interrupt_signal(void);
int interrupt_check(struct error *err);
/* Sleeps, but fails as soon as a signal arrives. */
int interrupt_sleep(double seconds, struct error *err);
double interrupt_clock_seconds(void);
