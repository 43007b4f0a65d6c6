"""Runs `ropetune inspect` for the readers' tests."""

import json
import subprocess

from running import ROPETUNE


def inspect(*words):
    command = [ROPETUNE, "inspect", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=False)


def report(*words):
    done = inspect(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def parsed(*words):
    return json.loads(report("--json", *words))


def ropes(*words):
    return parsed(*words)["ropes"]


def rope(*words):
    (only,) = ropes(*words)
    return only


def refusal(*words):
    """The message for bad input, which must be one line, with status 2 and no other output."""
    done = inspect(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done
    return done.stderr


def picked(record, names):
    return tuple(record[name] for name in names.split())
