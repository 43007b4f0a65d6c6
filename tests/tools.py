"""Programs that a test needs and that a machine may lack."""

import os
import shutil

import pytest


def lacking(reason):
    """Skips the test, except in CI, which must have every tool."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require(program):
    """The program's path."""
    return shutil.which(program) or lacking(f"{program} is not installed")
