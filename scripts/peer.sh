#!/usr/bin/env bash
# usage: peer.sh ggml|onnxruntime|openvino|pytorch
#
# Prints the prefix, with include/ and lib/, of an engine that ropetune is compared with or plugged
# into. That is $GGML_PREFIX (and so on) if set; otherwise the engine is installed once, beside the
# other dependencies. Fails, with a reason, if it cannot be had.
set -euo pipefail
exec 3>&1 1>&2 </dev/null

llama_cpp_python=0.3.38
onnxruntime=1.32.0
onnxruntime_headers=1.24.2 # the oldest release that the adapter serves
openvino=2026.5.1
pytorch=2.13.0

say() { printf 'setup: %s\n' "$*"; }
give_up() { say "$*" && exit 1; }

pip_install() {
    "$ROPETUNE_BUILD_PYTHON" -m venv "$prefix/pip"
    "$prefix/pip/bin/python" -m pip install --quiet --disable-pip-version-check --no-cache-dir \
        --no-deps --target "$prefix" "$@"
    rm -rf "$prefix/pip"
}

conda_install() {
    [[ $ROPETUNE_INSTALLER == *mamba || $ROPETUNE_INSTALLER == conda ]] ||
        give_up "$peer needs conda-forge; install micromamba or set $variable"
    "$ROPETUNE_INSTALLER" create --yes --prefix "$prefix" --override-channels -c conda-forge \
        "$@" >/dev/null
}

# Binary packages of ggml are built for old CPUs, which would make it a straw man.
install_ggml() {
    say "building ggml for this CPU from PyPI's llama-cpp-python into $prefix (some minutes)"
    local options=(-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF)
    CMAKE_ARGS="${options[*]}" CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
        pip_install --no-binary llama-cpp-python "llama-cpp-python==$llama_cpp_python"
    [[ -d $prefix/lib ]] || ln -s lib64 "$prefix/lib"
}

# conda-forge lags behind, and PyPI's wheel has the library but no headers. The C API is versioned,
# so a later library serves earlier headers.
install_onnxruntime() {
    say "installing ONNX Runtime from PyPI, and its headers from conda-forge, into $prefix"
    conda_install --no-deps "onnxruntime-cpp=$onnxruntime_headers=*cpu"
    rm -rf "${prefix:?}/lib"
    pip_install --only-binary :all: "onnxruntime==$onnxruntime"
    ln -s onnxruntime/capi "$prefix/lib"
    ln -s "libonnxruntime.so.$onnxruntime" "$prefix/lib/libonnxruntime.so.1"
    ln -s libonnxruntime.so.1 "$prefix/lib/libonnxruntime.so"
}

install_openvino() {
    say "installing OpenVINO from PyPI into $prefix"
    pip_install --only-binary :all: "openvino==$openvino"
    ln -s openvino/include "$prefix/include"
    ln -s openvino/libs "$prefix/lib"
    (cd "$prefix/lib" && ln -s libopenvino.so.* libopenvino.so)
}

install_pytorch() {
    say "installing PyTorch's C++ library from conda-forge into $prefix"
    conda_install "libtorch=$pytorch=cpu*"
}

peer=${1-}
[[ $peer =~ ^(ggml|onnxruntime|openvino|pytorch)$ ]] ||
    give_up "usage: peer.sh ggml|onnxruntime|openvino|pytorch"
variable=${peer^^}_PREFIX
if [[ ${!variable-} ]]; then
    [[ -d ${!variable}/include ]] || give_up "$variable is ${!variable}, which has no include/"
    realpath "${!variable}" >&3
    exit
fi

found=$("$(dirname "$0")/setup.sh" build peers) && eval "$found" || exit
case $peer in # what an installation is good for
ggml) wanted="$llama_cpp_python $({ ${CC:-cc} -march=native -dM -E - || true; } | sort | cksum)" ;;
onnxruntime) wanted="$onnxruntime $onnxruntime_headers" ;;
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
