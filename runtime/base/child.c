#include "base/child.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 200 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught;

typedef struct {
    child *task; /* NULL: free */
    pid_t pid;
    double started;
} slot;

static void remember_signal(int number) { caught = number; }

void children_catch_signals(void) {
    const struct sigaction action = {.sa_handler = remember_signal};
    for (int i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction inherited;
        sigaction(stop_signals[i], NULL, &inherited);
        if (stop_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* nohup */
            sigaction(stop_signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an ordinary write error */
    signal(SIGCHLD, SIG_DFL);
}

void children_pass_on_signal(void) {
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}

void child_watchdog(double seconds) {
    const struct itimerval timer = {
        .it_value = {(time_t)seconds, (suseconds_t)(1e6 * (seconds - (double)(time_t)seconds))}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

_Noreturn static void run_in_child(const child *task, int output) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGALRM};
    for (int i = 0; i < COUNT_OF(faults); i++)
        signal(faults[i], SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); /* a crash is an outcome, and leaves no core file */
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (task->function) {
        task->function(task->context);
        _exit(0);
    }
    setenv("LANGUAGE", "C", 1); /* its messages are searched, so they must not be translated */
    execvp(task->argv[0], (char *const *)task->argv);
    dprintf(STDERR_FILENO, "error: cannot run %s: %s\n", task->argv[0], strerror(errno));
    _exit(127);
}

static bool start(slot *place, struct pollfd *pipe_end, child *task, failure *why) {
    int ends[2] = {-1, -1};
    fflush(NULL);
    const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        run_in_child(task, ends[1]);
    if (pid < 0) {
        fail(why, FAILED_RUN, "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return false;
    }
    setpgid(pid, pid);
    close(ends[1]);
    task->output[0] = task->cause[0] = '\0';
    *place = (slot){task, pid, clock_now()};
    *pipe_end = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return true;
}

/* The first line that speaks of an error, or else the last one. */
static const char *telling_line(const char *output) {
    const char *end = output + strlen(output);
    while (end > output && end[-1] == '\n')
        end--;
    const char *line = strcasestr(output, "error");
    line = line ? line : end;
    while (line > output && line[-1] != '\n')
        line--;
    return line;
}

static void finish(slot *place, struct pollfd *pipe_end, bool overdue) {
    child *task = place->task;
    siginfo_t ended = {0};
    /* A closed pipe comes a moment before the exit. The pid stays taken until the wait below. */
    while (!overdue && !caught && !ended.si_pid &&
           waitid(P_PID, (id_t)place->pid, &ended, WEXITED | WNOWAIT | WNOHANG) == 0) {
        overdue = clock_now() > place->started + task->seconds + 1;
        if (!ended.si_pid)
            usleep(100);
    }
    kill(-place->pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(place->pid, &status, 0));
    close(pipe_end->fd);
    pipe_end->fd = -1;
    place->task = NULL;
    task->elapsed = clock_now() - place->started;

    const char *line = telling_line(task->output);
    if (WIFEXITED(status)) {
        task->end = WEXITSTATUS(status) ? CHILD_FAILED : CHILD_SUCCEEDED;
        if (*line)
            snprintf(task->cause, sizeof task->cause, "%.*s", (int)strcspn(line, "\n"), line);
        else
            snprintf(task->cause, sizeof task->cause, "exit status %d", WEXITSTATUS(status));
    } else if (overdue || WTERMSIG(status) == SIGALRM) {
        task->end = CHILD_TIMED_OUT;
        snprintf(task->cause, sizeof task->cause, "no answer after %.0f s", task->elapsed);
    } else {
        task->end = CHILD_CRASHED;
        snprintf(task->cause, sizeof task->cause, "%s", strsignal(WTERMSIG(status)));
    }
    text_flatten(task->cause);
}

/* False at the end of the output. */
static bool read_output(child *task, int descriptor) {
    char chunk[4096];
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk));
    const size_t used = strlen(task->output);
    if (count > 0)
        snprintf(task->output + used, sizeof task->output - used, "%.*s", (int)count, chunk);
    return count > 0;
}

bool children_run(child *children, int count, child_limits limits, failure *why) {
    const int width = limits.parallel > 1 ? limits.parallel : 1;
    AUTO_FREE slot *slots = memory_zeroed(width, sizeof *slots);
    AUTO_FREE struct pollfd *pipes = memory_zeroed(width, sizeof *pipes);
    for (int i = 0; i < width; i++)
        pipes[i].fd = -1;
    bool going = true;
    int next = 0, running = 0;
    do {
        if (limits.last_start > 0 && next >= limits.at_least && clock_now() > limits.last_start)
            next = count;
        for (int i = 0; i < width && next < count && going && !caught; i++)
            if (!slots[i].task) {
                going = start(&slots[i], &pipes[i], &children[next++], why);
                running += going;
            }
        const bool ready = running && poll(pipes, (nfds_t)width, POLL_MILLISECONDS) > 0;
        if (caught)
            going = fail(why, FAILED_RUN, "stopped by a signal (%s)", strsignal(caught));
        for (int i = 0; i < width; i++) {
            child *task = slots[i].task;
            if (!task)
                continue;
            const bool closed = ready && pipes[i].revents && !read_output(task, pipes[i].fd);
            if (closed || !going || clock_now() > slots[i].started + task->seconds) {
                finish(&slots[i], &pipes[i], !closed);
                running--;
                if (limits.counts_progress)
                    progress_step();
            }
        }
    } while (running || (going && next < count));
    return going && (!caught || fail(why, FAILED_RUN, "stopped by a signal"));
}

bool child_run(child *only, const char *what, failure *why) {
    return children_run(only, 1, (child_limits){0}, why) &&
           (only->end == CHILD_SUCCEEDED || fail(why, FAILED_RUN, "%s: %s", what, only->cause));
}

bool child_call(void (*function)(void *job), void *job, size_t bytes, double seconds,
                const char *what, failure *why) {
    void *shared = memcpy(shared_zeroed(1, bytes), job, bytes);
    child task = {.function = function, .context = shared, .seconds = seconds};
    const bool done = child_run(&task, what, why);
    memcpy(job, shared, bytes);
    shared_free(shared, 1, bytes);
    return done;
}

void *shared_zeroed(size_t count, size_t size) {
    void *memory =
        mmap(NULL, count * size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory_checked(memory == MAP_FAILED ? NULL : memory);
}

void shared_free(void *memory, size_t count, size_t size) { munmap(memory, count * size + 1); }
