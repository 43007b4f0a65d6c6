"""The manual's recipe for axial RoPE, run against a restatement of FLUX's rotation."""

import json
import re
import subprocess

import numpy as np
from running import ROOT, ROPETUNE, load_result
from sample_models import plain, write_case

from gen.header import header

MAIN = """
int main(void) {
    enum { ROWS = 2, COLUMNS = 3, COUNT = ROWS * COLUMNS * 24 * 128 };
    static float q[COUNT], k[COUNT];
    static rope_plan plan;
    int32_t positions[3 * ROWS * COLUMNS];
    rope_spec spec = rope_model_spec(0);
    spec.dtype = ROPE_F32;
    if (fread(q, sizeof q, 1, stdin) != 1 || rope_init(&plan, &spec, NULL) != ROPE_OK)
        return 1;
    if (rotate_image(&plan, q, k, ROWS, COLUMNS, positions) != ROPE_OK)
        return 2;
    return fwrite(q, sizeof q, 1, stdout) != 1;
}
"""


def test_the_recipe_turns_each_run_of_a_head_by_its_own_axis(tuned, tmp_path):
    printer = [ROPETUNE.parent / "tests" / "print_model", write_case("flux", tmp_path)]
    result = {**load_result(tuned), "model": json.loads(subprocess.check_output(printer))}
    (recipe,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / "models.md").read_text(), re.DOTALL)
    source = header(result, "rope") + "#include <stdio.h>\n" + recipe + MAIN
    command = ["cc", "-std=c99", "-x", "c", "-", "-o", tmp_path / "recipe", "-lm"]
    subprocess.run(command, input=source, text=True, check=True)

    q = np.random.default_rng(1).uniform(-1, 1, (2, 3, 24, 128)).astype(np.float32)
    output = subprocess.check_output(tmp_path / "recipe", input=q.tobytes())
    got = np.frombuffer(output, np.complex64).reshape(2, 3, 24, 64)
    for row, column in np.ndindex(2, 3):
        angles = np.concatenate([np.zeros(8), row * plain(1e4, 56), column * plain(1e4, 56)])
        want = q[row, column].view(np.complex64) * np.exp(1j * angles)
        assert abs(got[row, column] - want).max() < 1e-6
