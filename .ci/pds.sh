#!/usr/bin/env bash
# Installs the reference PDS under target/ci, and runs the PDS scenarios against it.
# Needs g++, make, python3, and either Node 22 with its headers or micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
node_folder="$PWD/target/ci/node22"
pds="$PWD/target/ci/pds"
packages=(@atproto/pds@0.5.35 @did-plc/server@0.0.1)

fail() {
  echo "pds.sh: $1" >&2
  exit 1
}

node_prefix() {
  node -p 'path.resolve(process.execPath, "../..")'
}

has_node() {
  [[ "$(node --version 2>/dev/null)" == v22.* && -f "$(node_prefix)/include/node/node.h" ]]
}

install_node() {
  PATH="$node_folder/bin:$PATH"
  has_node && return
  command -v micromamba >/dev/null || fail "install Node 22 with its headers, or micromamba"
  rm -rf "$node_folder"
  micromamba create --quiet --yes --prefix "$node_folder" --channel conda-forge nodejs=22
  hash -r
}

install_pds() {
  local wanted
  wanted="${packages[*]} on $(node --version)"
  [ "$(cat "$pds/installed" 2>/dev/null)" = "$wanted" ] && return
  rm -rf "$pds"
  npm install --prefix "$pds" --loglevel=error --no-audit --no-fund --ignore-scripts "${packages[@]}"
  # SQLite is compiled here, against the local headers, so that nothing more is downloaded.
  # Unoptimised, that takes a fraction of the time.
  CFLAGS=-O0 CXXFLAGS=-O0 npm_config_nodedir="$(node_prefix)" npm_config_build_from_source=true \
    npm rebuild --prefix "$pds" --loglevel=error --ignore-scripts=false better-sqlite3
  echo "$wanted" >"$pds/installed"
}

# Each scenario starts a PDS of its own, which signs the roll. One that used the stand-in has not.
run_scenarios() {
  # Node looks for packages beside the script.
  cp .ci/pds.mjs "$pds"
  : >"$pds/roll"
  SPINSLIP_TEST_REAL_PDS="$pds/pds.mjs" cargo test --locked --test it client::pds:: | tee "$pds/report"
  local passed started
  passed=$(sed -n 's/^test result: ok\. \([0-9]*\) passed; 0 failed; 0 ignored.*/\1/p' "$pds/report")
  started=$(sort -u "$pds/roll" | wc -l)
  ((${passed:-0} > 0 && passed == started)) ||
    fail "${passed:-no} scenarios passed, but $started ran against the real PDS"
  echo "$passed scenarios passed against ${packages[0]}"
}

install_node
install_pds
run_scenarios
