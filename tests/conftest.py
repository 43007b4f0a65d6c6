import fcntl
import os

import pytest
from running import SMALL, ropetune
from toolchains import Builder


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """A temporary folder that pytest's parallel workers share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def private_cache(common_folder):
    """Keeps the tests out of the user's cache, and lets them share their own."""
    os.environ["XDG_CACHE_HOME"] = str(common_folder / "cache")


@pytest.fixture(scope="session")
def tuned(common_folder, private_cache):
    """The output folder of one real run on the SMALL problem. Do not write to it."""
    out = common_folder / "tuned"
    with open(common_folder / "tuned.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (out / "result.json").exists():
            done = ropetune("tune", *SMALL, "--out", out)
            (common_folder / "tuned.stdout").write_text(done.stdout)
            (common_folder / "tuned.stderr").write_text(done.stderr)
    return out


@pytest.fixture(scope="session")
def builder(common_folder):
    return Builder(common_folder)
