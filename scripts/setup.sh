#!/usr/bin/env bash
# usage: setup.sh [--no-root] GROUP...
#
# Installs what those groups of packages.txt need and this machine lacks, then prints the shell
# lines that bring it into reach. docs/install.md describes the routes and the variables.
set -euo pipefail
exec 3>&1 1>&2 </dev/null

scripts=$(cd "$(dirname "$0")" && pwd)
use_apt=yes
if [[ ${1-} == --no-root ]]; then
    use_apt=
    shift
fi
groups=" $* "

say() { printf 'setup: %s\n' "$*"; }
give_up() { say "$*" && exit 1; }
have() { command -v "$1" >/dev/null; }

default_folder() {
    local checkout=${scripts%/*}
    if [[ $checkout =~ ^[[:alnum:]/._+-]+$ ]]; then
        echo "$checkout/.deps"
    else # conda writes its prefix, unquoted, into scripts and pkg-config files
        echo "${XDG_DATA_HOME:-$HOME/.local/share}/ropetune/deps"
    fi
}

default_installer() {
    local each
    for each in micromamba mamba conda apt-get; do
        have "$each" && echo "${each%-get}" && return
    done
    echo none
}

folder=$(realpath -m "${ROPETUNE_DEPS:-$(default_folder)}")
installer=${ROPETUNE_INSTALLER:-$(default_installer)}
case $installer in
micromamba | mamba | conda) route=conda ;;
apt | none) route=$installer ;;
*) give_up "ROPETUNE_INSTALLER is $installer; use micromamba, mamba, conda, apt or none" ;;
esac
export PATH=$folder/bin:$PATH
export PKG_CONFIG_PATH=$folder/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

# The requested rows, without their first column.
read_rows() {
    local row_groups rest group
    while read -r row_groups rest; do
        for group in ${row_groups//,/ }; do
            if [[ $groups == *" $group "* ]]; then
                echo "$rest"
                break
            fi
        done
    done <"$scripts/packages.txt"
}
rows=$(read_rows)
[[ $rows ]] || give_up "packages.txt has no rows for:$groups"

probe_program() { have "$1"; }
probe_cmake() { printf '%s\n' "$1" "$(cmake --version | grep -om1 '[0-9][0-9.]*')" | sort -CV; }
probe_header() { echo "#include <$1>" | ${CC:-cc} -E -x c -; }
probe_library() { pkg-config --cflags "${1%@*} >= ${1#*@}"; }
probe_newest() { if [[ $route == conda ]]; then probe_library "$1"; else probe_library "${1%@*}@0"; fi; }
probe_fuzzer() { compgen -G "$("$1" -print-resource-dir)/lib/*/libclang_rt.fuzzer*"; }
probe_module() {
    "$python" -c 'import importlib.util as u, sys
sys.exit(sys.version_info < (3, 10) or not u.find_spec(sys.argv[1]))' "$1"
}
probe_pypi() {
    "$tools/bin/python" -c 'import importlib.metadata as m, sys
name, _, pin = sys.argv[1].partition("==")
sys.exit(not m.version(name) or pin not in ("", m.version(name)))' "$1"
}
passes() { "probe_${1%%:*}" "${1#*:}" >/dev/null 2>&1; }

has_every_module() {
    local probe _
    while read -r probe _; do
        [[ $probe != module:* ]] || passes "$probe" || return
    done <<<"$rows"
}

# A Python that has it all, or else the one that the installer adds modules to.
choose_python() {
    for python in "$folder/bin/python" python3 /usr/bin/python3; do
        if passes module:sys && has_every_module; then
            python=$("$python" -c 'import sys; print(sys.executable)')
            return
        fi
    done
    case $route in
    conda) python=$folder/bin/python ;;
    apt) python=/usr/bin/python3 ;;
    none) python=python3 ;;
    esac
}

find_missing() {
    local probe conda debian
    missing_conda=() missing_debian=() missing_optional=()
    choose_python
    while read -r probe conda debian; do
        if [[ $probe == pypi:* ]] || passes "$probe"; then
            continue
        elif [[ $conda == - ]]; then
            missing_optional+=("${debian//,/ }")
        else
            missing_conda+=(${conda//,/ })
            missing_debian+=(${debian//,/ })
        fi
    done <<<"$rows"
}

install_conda() {
    local verb=create
    [[ ! -d $folder/conda-meta ]] || verb=install
    say "installing from conda-forge into $folder: $*"
    "$installer" "$verb" --yes --prefix "$folder" --override-channels -c conda-forge "$@" \
        >/dev/null # --quiet would hide the errors too
}

install_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    [[ $use_apt ]] && have apt-get || return
    if ((EUID != 0)); then
        have sudo || return
        apt=(sudo "${apt[@]}")
    fi
    say "installing with apt: $*"
    [[ ${apt_updated-} ]] || "${apt[@]}" update || true # one dead source need not matter
    apt_updated=yes
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

install_required() {
    local _
    find_missing
    for _ in 1 2; do # a new compiler or pkg-config may not see what the system has
        ((${#missing_conda[@]})) || return 0
        case $route in
        conda) install_conda "${missing_conda[@]}" || break ;;
        apt) install_apt "${missing_debian[@]}" || break ;;
        none) break ;;
        esac
        hash -r
        find_missing
    done
    ((${#missing_conda[@]})) || return 0
    say "packages are missing. Install them and run make again."
    say "  their names on Debian:      ${missing_debian[*]}"
    give_up "  their names on conda-forge: ${missing_conda[*]}"
}

# The conda route never asks for root.
install_optional() {
    local packages left=()
    for packages in "${missing_optional[@]}"; do
        [[ $route == apt || ($route == conda && $EUID == 0) ]] && install_apt $packages ||
            left+=("$packages")
    done
    ((${#left[@]})) || return 0
    [[ ${CI-} != true ]] || give_up "CI needs these Debian packages: ${left[*]}"
    say "going on without these Debian packages (tests that need them are skipped): ${left[*]}"
}

# PyPI's packages go into a virtual environment that also sees the chosen Python's own.
install_pypi() {
    local probe _ missing=()
    tools=$folder-pypi/$(cksum <<<"$python $("$python" -V)" | cut -d' ' -f1)
    while read -r probe _; do
        [[ $probe != pypi:* ]] || passes "$probe" || missing+=("${probe#*:}")
    done <<<"$rows"
    ((${#missing[@]})) || return 0
    say "installing from PyPI into $tools: ${missing[*]}"
    "$python" -m venv "$tools"
    "$python" -c 'import sys; print(*(p for p in sys.path if p.endswith("-packages")), sep="\n")' \
        >"$("$tools/bin/python" -c 'import site; print(site.getsitepackages()[0])')/base.pth"
    "$tools/bin/python" -m pip install --quiet --disable-pip-version-check "${missing[@]}"
}

install_required
install_optional
install_pypi

[[ ! -d $tools ]] || PATH=$tools/bin:$PATH
printf 'export %s=%q\n' PATH "$PATH" PKG_CONFIG_PATH "$PKG_CONFIG_PATH" \
    ROPETUNE_BUILD_PYTHON "$python" ROPETUNE_TOOLS_PYTHON "$tools/bin/python" \
    ROPETUNE_PEERS "$folder-peers" ROPETUNE_INSTALLER "$installer" >&3
