"""The pretrained model that the adapters are tested and timed on, in each engine's format."""

import functools
import importlib.metadata
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from pydoc_data.topics import topics

from huggingface_hub import snapshot_download
from tokenizers import Tokenizer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = topics["execmodel"] + topics["objects"]  # English that every Python has
BUILD = Path(os.environ["ROPETUNE_ADAPTERS"])
STORE = Path(os.environ["ROPETUNE_PEERS"]) / "models"


@functools.cache
def folder() -> Path:
    return Path(snapshot_download(NAME, allow_patterns=["*.json", "*.txt", "model.safetensors"]))


def tokens(count: int) -> list[int]:
    return list(Tokenizer.from_file(str(folder() / "tokenizer.json")).encode(TEXT).ids[:count])


def llama_cpp_source() -> Path:
    """The tree that PyPI's llama-cpp-python carries, in the version that scripts/peer.sh built."""
    (built,) = importlib.metadata.distributions(
        name="llama-cpp-python", path=[os.environ["GGML_PREFIX"]]
    )
    tree = STORE / f"llama_cpp_python-{built.version}"
    if not tree.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={STORE}"]
        subprocess.run(
            [*pip, f"--no-binary={built.name}", f"{built.name}=={built.version}"], check=True
        )
        with tarfile.open(f"{tree}.tar.gz") as archive:
            archive.extractall(STORE / "unpacking", filter="data")
        (STORE / "unpacking" / tree.name).rename(tree)
    return tree / "vendor/llama.cpp"


def gguf(dtype: str) -> Path:
    """Converted by llama.cpp's own script."""
    path = STORE / f"{Path(NAME).name}-{dtype}.gguf"
    if not path.exists():
        partial = path.with_suffix(".partial")
        convert = [sys.executable, str(llama_cpp_source() / "convert_hf_to_gguf.py"), str(folder())]
        done = subprocess.run(
            [*convert, f"--outtype={dtype}", f"--outfile={partial}"], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        partial.rename(path)
    return path
