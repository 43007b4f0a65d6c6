#!/usr/bin/env bash
# usage: scripts/report_picture.sh [RESULT...]
#
# Draws docs/report.png, the README's picture, from these results or else the stored ones of the
# default model. Needs a built ropetune and Chromium.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

(($#)) || set -- "$root"/results/*/llama-3.1-8b{,-max-*}/result.json
"${ROPETUNE:-$root/build/ropetune}" compare "$@" --html "$folder/report.html" >/dev/null
chromium --headless --no-sandbox --disable-gpu --disable-background-networking --hide-scrollbars \
    --user-data-dir="$folder/profile" --window-size=1500,1300 --log-level=3 \
    --screenshot="$root/docs/report.png" "file://$folder/report.html"
