#!/usr/bin/env bash
# usage: lint.sh check|format BUILD_FOLDER [PATH...]
#
# Runs every linter, or the formatters alone, on the files that git does not ignore.
# `make lint` and `make format` put the pinned tools on the path.
set -uo pipefail
mode=$1 build=$2
shift 2

c_files=() python_files=()
while IFS= read -rd '' file; do
    [[ -f $file ]] || continue
    case $file in
    *.py) python_files+=("$file") ;;
    *.c | *.cc | *.cpp | *.h | *.hpp) c_files+=("$file") ;;
    esac
done < <(git ls-files -z --cached --others --exclude-standard -- "$@")

status=0
# usage: run TOOL_AND_OPTIONS FILE...
run() {
    (($# > 1)) || return 0
    echo "lint: $1"
    $1 "${@:2}" || status=1
}

if [[ $mode == format ]]; then
    run "clang-format -i" "${c_files[@]}"
    run "ruff check --quiet --fix --select I" "${python_files[@]}"
    run "ruff format --quiet" "${python_files[@]}"
    exit $status
fi
run "clang-format --dry-run --Werror" "${c_files[@]}"
run "ruff format --quiet --diff" "${python_files[@]}"
run "ruff check --quiet" "${python_files[@]}"
run "python -m mypy" $(printf '%s\n' "${python_files[@]}" | grep -E '^(bench|gen|integrations|scripts)/')
run "python scripts/tidy.py $build" "${c_files[@]}"
exit $status
