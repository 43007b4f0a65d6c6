#!/usr/bin/env bash
# usage: engines.sh test|bench BUILD_FOLDER [ARGUMENT...]
#
# Sets up the engines, builds the adapters with $ROPETUNE_HEADER or else with a header tuned for the
# test model, and tests them (the arguments are pytest's) or times them (they name the engines).
set -euo pipefail
mode=$1 build=$(realpath "$2")
shift 2
root=$(cd "$(dirname "$0")/.." && pwd)
adapters=$build/engines

[[ $ROPETUNE_INSTALLER == *mamba || $ROPETUNE_INSTALLER == conda ]] ||
    { echo "setup: the engines come from conda-forge; install micromamba" >&2 && exit 1; }
ggml=$("$root/scripts/peer.sh" ggml)
onnxruntime=$("$root/scripts/peer.sh" onnxruntime)
# Apart from the other dependencies, so that nothing else finds this environment's slow ggml.
peers=$ROPETUNE_PEERS
found=$(ROPETUNE_DEPS=$peers/engines "$root/scripts/setup.sh" engines)
eval "$found"
python=$ROPETUNE_TOOLS_PYTHON
export GGML_PREFIX=$ggml ROPETUNE_PEERS=$peers ROPETUNE_ADAPTERS=$adapters
export HF_HUB_DISABLE_PROGRESS_BARS=1
export PYTHONPATH=$adapters:$root/integrations/measure:$root/integrations/onnxruntime

header=$(realpath -m "${ROPETUNE_HEADER:-$adapters/result/rope_tuned.h}")
is_stale() {
    [[ ! $header -nt $build/ropetune ]] ||
        [[ $(find "$root"/{gen,templates} -type f ! -name '*.pyc' -newer "$header") ]]
}
if [[ ! ${ROPETUNE_HEADER-} ]] && is_stale; then # for SmolLM2-135M, in both layouts
    "$build/ropetune" tune --head-dim 64 --q-heads 9 --kv-heads 3 --dtype f32,f16 \
        --tokens 1,16,512 --ops rotate,copy,shift --out "${header%/*}" >&2
fi
cmake -S "$root/integrations" -B "$adapters" -DROPETUNE_HEADER="$header" -DGGML_PREFIX="$ggml" \
    -DONNXRUNTIME_PREFIX="$onnxruntime" -DTORCH_PYTHON="$python" >/dev/null
cmake --build "$adapters" --parallel "$(nproc)" --target all ggml_clock >/dev/null

cd "$root"
[[ $mode == bench ]] || exec "$python" -m pytest -o testpaths=tests/engines --confcutdir=tests/engines "$@"
(($#)) || set -- llama_cpp onnxruntime transformers
for engine; do
    "$python" -m "in_$engine" 1 2
done
