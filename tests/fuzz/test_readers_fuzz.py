"""Both readers under libFuzzer, ASan and UBSan. FUZZ_SECONDS=N runs each for longer."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import gguf
import numpy as np
import pytest
from sample_models import CASES
from tools import lacking

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ROPETUNE_BUILD", ROOT / "build"))
SOURCES = [*ROOT.glob("runtime/model/*.c"), *ROOT.glob("runtime/base/*.c")]
SANITIZE = ["-fsanitize=fuzzer,address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
SECONDS = os.environ.get("FUZZ_SECONDS")


def compiler_with_libfuzzer(folder):
    probe = folder / "probe.c"
    probe.write_text("int LLVMFuzzerTestOneInput(void) { return 0; }\n")
    for name in filter(shutil.which, ["clang", *(f"clang-{n}" for n in range(22, 13, -1))]):
        command = [name, *SANITIZE, probe, "-o", folder / "probe"]
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            return name
    return lacking("fuzzing needs clang with its libFuzzer runtime")


@pytest.fixture(scope="module")
def fuzzer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzer")
    settings = (BUILD / "CMakeCache.txt").read_text()
    cache = dict(re.findall(r"^JSON_C_(\w+):INTERNAL=(.*)", settings, re.MULTILINE))
    json_c = [*f"{cache['CFLAGS']};{cache['LDFLAGS']}".split(";"), f"-Wl,-rpath,{cache['LIBDIR']}"]
    command = [compiler_with_libfuzzer(folder), "-g", "-O1", "-D_GNU_SOURCE", *SANITIZE]
    command += ["-Iruntime", "-Itemplates", f"-I{BUILD / 'generated'}"]
    command += ["tests/fuzz/readers.c", *SOURCES, *filter(None, json_c)]
    subprocess.run([*command, "-lm", "-o", folder / "readers"], cwd=ROOT, check=True)
    return folder / "readers"


def seed_configs(corpus):
    blocks = {
        "llama": {"type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4},
        "deepseek_v3": {"type": "yarn", "factor": 40, "mscale": 1, "mscale_all_dim": 1},
        "phi3": {"type": "longrope", "short_factor": [1, 2], "long_factor": [3, 4]},
        "qwen2_vl": {"type": "mrope", "mrope_section": [1, 1, 0]},
        "gemma3": {"rope_type": "linear", "factor": 8},
        "novel": {"full_attention": {"rope_type": "dynamic", "factor": 2}},
        **dict.fromkeys(["gemma4", "chatglm", "qwen", "falcon", "mpt", "exaone4", "smollm3"]),
    }
    shape = {"num_hidden_layers": 4, "num_attention_heads": 2, "head_dim": 4, "max_seq_len": 64}
    for name, block in blocks.items():
        keys = {"model_type": name, "text_config": {**shape, "rope_scaling": block}}
        (corpus / name).write_text(json.dumps(keys))
    for name, (keys, _) in CASES.items():
        (corpus / f"sample-{name}").write_text(json.dumps(keys))


def seed_ggufs(corpus):
    for name in ["llama", "deepseek2", "phi3", "qwen2vl", "gemma4", "llama4", "bloom"]:
        writer = gguf.GGUFWriter(corpus / name, name)
        writer.add_block_count(2)
        writer.add_context_length(64)
        writer.add_head_count(2)
        writer.add_head_count_kv([1, 2])
        writer.add_key_length(8)
        writer.add_rope_dimension_count(4)
        writer.add_rope_dimension_sections([1, 1, 0, 0])
        writer.add_token_list(["a", "b"])
        if name == "deepseek2":
            writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
            writer.add_rope_scaling_factor(4)
            writer.add_rope_scaling_yarn_log_mul(0.1)
        for tensor in ["factors_long", "factors_short"] if name == "phi3" else ["freqs"]:
            writer.add_tensor(f"rope_{tensor}.weight", np.array([1, 2], dtype=np.float32))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


@pytest.mark.parametrize("seed", [seed_configs, seed_ggufs])
def test_any_file_gives_a_model_or_a_refusal(fuzzer, tmp_path, seed):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    seed(corpus)
    text = "".join(source.read_text() for source in [*SOURCES, *ROOT.glob("runtime/model/*.json")])
    words = sorted(set(re.findall(r'"[a-z][a-z0-9_.-]{2,40}"', text)))
    (tmp_path / "words").write_text("\n".join(words))
    length = f"-max_total_time={SECONDS}" if SECONDS else "-runs=3000"
    command = [
        fuzzer,
        corpus,
        length,
        "-seed=1",
        "-len_control=0",
        "-dict=words",
        "-malloc_limit_mb=64",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr[-4000:]
    print(re.search(r"#\d+\s+DONE.*", done.stderr)[0])
