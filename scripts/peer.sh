#!/usr/bin/env bash
# usage: peer.sh ggml|onnxruntime
#
# Prints the prefix, with include/ and lib/, of an engine that ropetune is compared with or plugged
# into. That is $GGML_PREFIX or $ONNXRUNTIME_PREFIX if set; otherwise the engine is installed once,
# beside the other dependencies. Fails, with a reason, if it cannot be had.
set -euo pipefail
exec 3>&1 1>&2 </dev/null

llama_cpp_python=0.3.38
onnxruntime=1.24.2

say() { printf 'setup: %s\n' "$*"; }
give_up() { say "$*" && exit 1; }

# Binary packages of ggml are built for old CPUs, which would make it a straw man.
install_ggml() {
    say "building ggml for this CPU from PyPI's llama-cpp-python into $prefix (some minutes)"
    local options=(-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF)
    "$ROPETUNE_BUILD_PYTHON" -m venv "$prefix/builder"
    CMAKE_ARGS="${options[*]}" CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
        "$prefix/builder/bin/python" -m pip install --quiet --disable-pip-version-check \
        --no-cache-dir --no-deps --no-binary llama-cpp-python --target "$prefix" \
        "llama-cpp-python==$llama_cpp_python"
    rm -rf "$prefix/builder"
    [[ -d $prefix/lib ]] || ln -s lib64 "$prefix/lib"
}

install_onnxruntime() {
    [[ $ROPETUNE_INSTALLER == *mamba || $ROPETUNE_INSTALLER == conda ]] ||
        give_up "ONNX Runtime comes from conda-forge; install micromamba or set ONNXRUNTIME_PREFIX"
    say "installing ONNX Runtime from conda-forge into $prefix"
    "$ROPETUNE_INSTALLER" create --yes --prefix "$prefix" --override-channels -c conda-forge \
        "onnxruntime-cpp=$onnxruntime=*cpu" >/dev/null
}

peer=${1-}
[[ $peer == ggml || $peer == onnxruntime ]] || give_up "usage: peer.sh ggml|onnxruntime"
variable=${peer^^}_PREFIX
if [[ ${!variable-} ]]; then
    [[ -d ${!variable}/include ]] || give_up "$variable is ${!variable}, which has no include/"
    realpath "${!variable}" >&3
    exit
fi

found=$("$(dirname "$0")/setup.sh" build peers) && eval "$found" || exit
case $peer in # what an installation is good for
ggml) wanted="$llama_cpp_python $({ ${CC:-cc} -march=native -dM -E - || true; } | sort | cksum)" ;;
onnxruntime) wanted=$onnxruntime ;;
esac
prefix=$ROPETUNE_PEERS/$peer
mkdir -p "$ROPETUNE_PEERS"
exec 4>"$prefix.lock"
flock 4
if [[ ! -f $prefix/installed || $(<"$prefix/installed") != "$wanted" ]]; then
    rm -rf "$prefix"
    "install_$peer"
    echo "$wanted" >"$prefix/installed"
fi
echo "$prefix" >&3
