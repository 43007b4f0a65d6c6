"""Stops a run at a known point, by a `cc` on its path that stands in front of the real one."""

import os
import shutil

# Once a module that has this is loaded, the tuner's next child says so and waits to be killed.
HOOK = """#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>
static void hold(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* as the child itself is about to ask */
    close(open("%s", O_WRONLY));
    pause();
}
__attribute__((constructor)) static void install(void) { pthread_atfork(0, 0, hold); }
"""


class Checkpoints:
    """Each is a shell pattern for the compiler's arguments."""

    def __init__(self, folder):
        self.folder = folder / "checkpoints"
        self.folder.mkdir()
        self.fifo = self.folder / "reached"
        os.mkfifo(self.fifo)
        self.cases = []

    def passing(self, pattern):
        """The compiler runs once the test has waited for it."""
        self.cases.append(f'{pattern}) : >"{self.fifo}" ;;')

    def in_compiler(self, pattern):
        self.cases.append(f'{pattern}) : >"{self.fifo}"; exec sleep 1000 ;;')

    def in_next_child(self, pattern):
        (self.folder / "hook.h").write_text(HOOK % self.fifo)
        self.cases.append(f'{pattern}) set -- "$@" -include "{self.folder}/hook.h" ;;')

    def environment(self):
        cc = self.folder / "cc"
        cases = "\n".join(self.cases)
        cc.write_text(f'#!/bin/sh\ncase "$*" in\n{cases}\nesac\nexec "{shutil.which("cc")}" "$@"\n')
        cc.chmod(0o755)
        return os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}", "CC": "cc"}

    def wait(self):
        self.fifo.read_bytes()
