"""The manual's Slurm script, run against stand-ins for sinfo, srun and ropetune."""

import os
import re
import subprocess

from running import ROOT

# Partition, features, nodes, the partition's state and the nodes', as sinfo prints them.
CLUSTER = """\
batch avx2,avx512 new[1-4] up idle
batch avx2 old[1-2] up allocated
batch avx2 old3 up drained
batch (null) plain1 up idle~
batch broken dead1 up down*
arm neoverse grace[1-2] up mixed
closed avx2 retired1 down idle
locked zen5 private1 up idle
"""

STAND_INS = {
    "sinfo": """[ "$*" = "--noheader --format=%R %f %N %a %T" ] && cat cluster.txt""",
    # Like the real one, it reads its input. It logs its options and runs the command.
    "srun": """
        cat >/dev/null
        options=()
        while [[ $1 == --* ]]; do options+=("$1"); shift; done
        [[ ${options[0]} != --partition=locked ]] || exit 1
        echo "${options[*]}" >>srun.txt
        exec "$@"
    """,
    "ropetune": """
        if [ "$1" = tune ]; then
            mkdir "${@: -1}" && echo "$2" >"${@: -1}/result.json"
        else
            echo "$*" >>ropetune.txt
        fi
    """,
}


def test_each_type_of_node_is_tuned_in_its_own_partition(tmp_path):
    page = (ROOT / "docs" / "comparing.md").read_text()
    script = re.search(r"^```bash\n(.*?sinfo.*?)^```", page, re.MULTILINE | re.DOTALL)[1]
    (tmp_path / "cluster.txt").write_text(CLUSTER)
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)

    done = subprocess.run(
        ["bash", "-c", script, "tune-fleet.sh", "my model"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=True,
    )

    jobs = (tmp_path / "srun.txt").read_text().splitlines()
    assert sorted(job.partition(" --nodes=1 ")[0] for job in jobs) == [
        "--partition=arm",
        "--partition=batch --exclude=new[1-4],old[1-2],old3,dead1",
        "--partition=batch --exclude=new[1-4],plain1,dead1",
        "--partition=batch --exclude=old[1-2],old3,plain1,dead1",
    ]
    assert done.stdout == "locked zen5 failed: see fleet/locked-zen5.log\n"
    results = list(tmp_path.glob("fleet/*/result.json"))
    assert [each.read_text() for each in results] == ["my model\n"] * 4
    merges = (tmp_path / "ropetune.txt").read_text().splitlines()
    assert [line.count("result.json") for line in merges] == [4, 4]
