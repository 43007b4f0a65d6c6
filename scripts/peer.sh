#!/usr/bin/env bash
# usage: peer.sh ggml|onnxruntime|openvino
#
# Prints the prefix, with include/ and lib/, of an engine that ropetune is compared with or plugged
# into. That is $GGML_PREFIX (and so on) if set; otherwise the engine is installed once, beside the
# other dependencies. Fails, with a reason, if it cannot be had.
set -euo pipefail
exec 3>&1 1>&2 </dev/null

llama_cpp_python=0.3.38
onnxruntime=1.24.2
openvino=2026.5.1

say() { printf 'setup: %s\n' "$*"; }
give_up() { say "$*" && exit 1; }

pip_install() {
    "$ROPETUNE_BUILD_PYTHON" -m venv "$prefix/pip"
    "$prefix/pip/bin/python" -m pip install --quiet --disable-pip-version-check --no-cache-dir \
        --no-deps --target "$prefix" "$@"
    rm -rf "$prefix/pip"
}

# Binary packages of ggml are built for old CPUs, which would make it a straw man.
install_ggml() {
    say "building ggml for this CPU from PyPI's llama-cpp-python into $prefix (some minutes)"
    local options=(-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF)
    CMAKE_ARGS="${options[*]}" CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
        pip_install --no-binary llama-cpp-python "llama-cpp-python==$llama_cpp_python"
    [[ -d $prefix/lib ]] || ln -s lib64 "$prefix/lib"
}

install_onnxruntime() {
    [[ $ROPETUNE_INSTALLER == *mamba || $ROPETUNE_INSTALLER == conda ]] ||
        give_up "ONNX Runtime comes from conda-forge; install micromamba or set ONNXRUNTIME_PREFIX"
    say "installing ONNX Runtime from conda-forge into $prefix"
    "$ROPETUNE_INSTALLER" create --yes --prefix "$prefix" --override-channels -c conda-forge \
        "onnxruntime-cpp=$onnxruntime=*cpu" >/dev/null
}

install_openvino() {
    say "installing OpenVINO from PyPI into $prefix"
    pip_install --only-binary :all: "openvino==$openvino"
    ln -s openvino/include "$prefix/include"
    ln -s openvino/libs "$prefix/lib"
    (cd "$prefix/lib" && ln -s libopenvino.so.* libopenvino.so)
}

peer=${1-}
[[ $peer =~ ^(ggml|onnxruntime|openvino)$ ]] || give_up "usage: peer.sh ggml|onnxruntime|openvino"
variable=${peer^^}_PREFIX
if [[ ${!variable-} ]]; then
    [[ -d ${!variable}/include ]] || give_up "$variable is ${!variable}, which has no include/"
    realpath "${!variable}" >&3
    exit
fi

found=$("$(dirname "$0")/setup.sh" build peers) && eval "$found" || exit
case $peer in # what an installation is good for
ggml) wanted="$llama_cpp_python $({ ${CC:-cc} -march=native -dM -E - || true; } | sort | cksum)" ;;
*) wanted=${!peer} ;;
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
