"""Runs the program as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROPETUNE = Path(os.environ.get("ROPETUNE", ROOT / "build" / "ropetune")).resolve()

# One small problem. Tests that add only flags which leave its kernels alone compile none again.
SMALL = ["--head-dim", "64", "--q-heads", "6", "--kv-heads", "2", "--dtype", "f32"]
SMALL += ["--layout", "half", "--tokens", "1,16", "--ops", "rotate", "--budget", "120"]


def ropetune(*arguments, status=0, **options):
    done = subprocess.run(
        [ROPETUNE, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def load_result(folder):
    return json.loads((folder / "result.json").read_text())
