#!/usr/bin/env bash
# Restores a backup on PostgreSQL 18. Needs micromamba, or that version's bin folder in OTHER_POSTGRES_BIN.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${OTHER_POSTGRES_BIN:-}" ]; then
  # Under root, PostgreSQL runs as a user who may not be able to enter the checkout.
  folder="$(mktemp -d /tmp/spinslip-postgres-XXXXXX)"
  trap 'rm -rf "$folder"' EXIT
  chmod 755 "$folder"
  micromamba create --quiet --yes --prefix "$folder/18" --channel conda-forge postgresql=18
  export OTHER_POSTGRES_BIN="$folder/18/bin"
fi
cargo test --test it another_version_of_postgres -- --ignored
