"""The plain C example, built with a freshly tuned header."""

import subprocess

import numpy as np
from running import ROOT


def expected():
    """The same attention, with pairs as complex numbers."""
    position, row, i = np.ogrid[:8, :8, :64]
    qkv = np.sin(position + 3 * row + i * i)
    turn = np.exp(1j * position * 10000.0 ** (-np.arange(32) / 32))
    rotated = (qkv[..., :32] + 1j * qkv[..., 32:]) * turn
    q, k, v = rotated[:, :4], rotated[:, 4:6].repeat(2, 1), qkv[:, 6:].repeat(2, 1)
    weights = np.tril(np.exp(np.einsum("thi,shi->hts", q, k.conj()).real / 8))
    return np.einsum("hts,sh->th", weights / weights.sum(-1, keepdims=True), v[..., 0])


def test_the_example_computes_attention(tuned, tmp_path):
    program = tmp_path / "attention"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{tuned}"]
    source = ROOT / "integrations/c/attention.c"
    subprocess.run(["cc", *flags, source, "-o", program, "-lm"], check=True)
    lines = subprocess.check_output([program], text=True).splitlines()
    printed = [[float(number) for number in line.split()[2:]] for line in lines]
    np.testing.assert_allclose(printed, expected(), atol=3e-6)
