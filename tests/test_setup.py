"""setup.sh and the Makefile, with stand-ins for the installers and for the build."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BASIC_PROGRAMS = [
    "bash",
    "env",
    "dirname",
    "realpath",
    "cksum",
    "cut",
    "mkdir",
    "cp",
    "nproc",
    "make",
]
TABLE = """\
# groups   probe           conda-forge  Debian
build      program:bash    bash         bash
build      program:widget  widget,wire  libwidget-dev
test,lint  program:gadget  gadget       gadget-bin
test       program:extra   -            extra-bin
"""
# Logs its words, and "installs" each program that they mention.
INSTALLER = """\
echo "${0##*/} $*" >>"$HOME/log"
for name in widget gadget extra; do
    if [[ " $*" =~ \\ (lib)?$name ]]; then cp "$HOME/bin/true" "$HOME/bin/$name"; fi
done
"""


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{text}")
    path.chmod(0o755)


class Machine:
    """A checkout, and a path that holds only what a test puts there."""

    def __init__(self, home, checkout="checkout"):
        self.home, self.checkout = home, home / checkout
        self.add("true", "")
        self.add("sudo", 'exec "$@"')
        self.add("python3", "echo python3")
        for name in BASIC_PROGRAMS:
            (home / "bin" / name).symlink_to(shutil.which(name))
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        shutil.copy(ROOT / "Makefile", self.checkout)
        (self.checkout / "scripts" / "packages.txt").write_text(TABLE)

    def add(self, name, text=INSTALLER):
        write_program(self.home / "bin" / name, text)

    def run(self, *command, **more):
        env = {"HOME": str(self.home), "PATH": str(self.home / "bin"), **more}
        return subprocess.run(command, cwd=self.checkout, env=env, capture_output=True, text=True)

    def setup(self, *words, **more):
        return self.run("scripts/setup.sh", *words, **more)

    def installs(self):
        log = self.home / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [line for line in lines if not line.endswith("update")]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("conda", ["micromamba", "mamba", "conda"])
def test_conda_comes_first_and_installs_only_what_is_missing(machine, conda):
    machine.add(conda)
    machine.add("apt-get")
    done = machine.setup("build", ROPETUNE_DEPS=str(machine.home / "shared"))
    assert done.returncode == 0 and "widget wire" in done.stderr
    (command,) = machine.installs()
    assert command.startswith(f"{conda} create") and f"{machine.home}/shared " in command
    assert command.endswith("--override-channels -c conda-forge widget wire")


def test_apt_installs_once(machine):
    machine.add("apt-get")
    assert machine.setup("build", "test").returncode == 0
    again = machine.setup("build", "test")
    assert (again.returncode, again.stderr) == (0, "")
    packages = [line.split("recommends ")[1] for line in machine.installs()]
    assert packages == ["libwidget-dev gadget-bin", "extra-bin"]


@pytest.mark.parametrize("apt", [None, "exit 100", "exit 0"])
def test_what_cannot_be_installed_is_named(machine, apt):
    if apt:
        machine.add("apt-get", apt)
    done = machine.setup("build")
    assert (done.returncode, done.stdout) == (1, "")
    assert "libwidget-dev" in done.stderr and "widget wire" in done.stderr


def test_no_root_leaves_apt_alone(machine):
    machine.add("apt-get")
    assert machine.setup("--no-root", "build").returncode == 1
    assert machine.installs() == []


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("true", 1)])
def test_only_ci_insists_on_optional_tools(machine, ci, status):
    machine.add("micromamba")
    done = machine.setup("test", CI=ci)
    assert done.returncode == status and "extra-bin" in done.stderr


def test_conda_is_kept_out_of_a_path_with_spaces(tmp_path):
    machine = Machine(tmp_path, "my checkout")
    machine.add("micromamba")
    assert machine.setup("build").returncode == 0
    assert f"{tmp_path}/.local/share/ropetune/deps " in machine.installs()[0]


@pytest.mark.parametrize(
    "model", ["my model/config.json", 'it\'s "so"; #1 \\', "$(error x)`false`$HOME", "*", ""]
)
def test_make_passes_a_model_on_as_text(machine, model):
    machine.add("widget", "")
    machine.add("cmake", "")
    write_program(machine.checkout / "build" / "ropetune", 'printf "%s\\n" "$@"')
    done = machine.run("make", "tune", f"MODEL={model}", "ARGS=--out 'a $b'")
    assert done.stdout.splitlines() == ["tune", *filter(None, [model]), "--out", "a $b"], done
