#!/bin/sh
# spinslip's own client, for `spinslip conform client --exec`.
set -e
spinslip=${SPINSLIP:-spinslip}
export SPINSLIP_STATE_DIR="$CONFORM_STATE_DIR/state" SPINSLIP_NO_DRAIN=1

[ -d "$SPINSLIP_STATE_DIR" ] || printf %s "$CONFORM_TOKEN" |
    "$spinslip" login --server "${CONFORM_URL%/v1/ingest}" --token-stdin

tr '}' '\n' | awk -F'"' '/"id"/ {
    for (i = 2; i < NF; i += 4) play[$i] = $(i + 2)
    print play["seen_at"] "|" play["artist"] "|" play["title"]
}' | while IFS='|' read -r at artist title; do
    "$spinslip" post --at "$at" --artist "$artist" --title "$title"
done
exec "$spinslip" flush
