#!/bin/sh
# Fuzzes each target, or those named, for FUZZ_SECONDS. Needs `cargo install cargo-fuzz`.
set -eu
cd "$(dirname "$0")"
# The versions that the binary is built with.
cp ../../Cargo.lock .

[ $# -gt 0 ] || set -- batch replay look spool_entry import
for target; do
    case $target in
        replay) seeds=seeds/batch ;;
        import) seeds="seeds/import ../it/exports" ;;
        *) seeds=seeds/$target ;;
    esac
    mkdir -p "target/corpus/$target"
    # The library has no unsafe code for a sanitizer to watch, and without one stable Rust will do.
    # shellcheck disable=SC2086 # There may be two folders of seeds.
    cargo fuzz run --fuzz-dir . --dev --sanitizer none "$target" "target/corpus/$target" $seeds -- \
        -max_total_time="${FUZZ_SECONDS:-60}" -max_len=8192 -timeout=10
done
