/* Ctrl-C, and the signals that files and pipes raise. */
#include "terminal.h"

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t pending_signal;

static void note_signal(int number) { pending_signal = number; }

static void report_lost_mapping(int number) {
    (void)number;
    static const char message[] = "ravel: an input file was truncated, or became unreadable, while it was in use\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_ERROR);
}

void catch_interrupts(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        struct sigaction before;
        sigaction(stops[i], NULL, &before);
        /* nohup's choice stands. With no SA_RESTART, a signal also ends a wait for input. */
        if (stops[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(stops[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

void guard_signals(void) {
    signal(SIGBUS, report_lost_mapping);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool interrupted(void *user) {
    (void)user;
    return pending_signal != 0;
}

bool resume(void) {
    if (pending_signal == SIGINT) pending_signal = 0;
    return pending_signal == 0;
}
