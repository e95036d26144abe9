#!/usr/bin/env bash
# Installs Maloja under target/ci, for the relay's test and the benchmark. Needs Python 3.12 or micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
folder="$PWD/target/ci/maloja"
package=malojaserver==3.2.9

[ "$(cat "$folder/installed" 2>/dev/null)" = "$package" ] && exit
rm -rf "$folder"
if command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge python=3.12 pip
else
  python3.12 -m venv "$folder"
fi
"$folder/bin/pip" install --quiet --disable-pip-version-check "$package"
echo "$package" >"$folder/installed"
