#!/usr/bin/env bash
# Times `spinslip post` with its server up, hanging and down, and with 1,000 entries waiting.
# Usage: benches/post.sh [BINARY]. Needs hyperfine, curl and a PostgreSQL for the server to run.
set -euo pipefail

binary=$(realpath "${1:-target/release/spinslip}")
port=${PORT:-33450}
scratch=$(mktemp -d /tmp/spinslip-bench-XXXXXX)
declare -A servers
export SPINSLIP_SPOOL_MAX_ITEMS=10000 SPINSLIP_RATE_LIMIT=0
unset DATABASE_URL SPINSLIP_NO_DRAIN SPINSLIP_PROFILE

tidy_up() {
  kill -CONT "${servers[@]}"
  kill "${servers[@]}"
  wait
  rm -rf "$scratch"
}
trap tidy_up EXIT

serve() {
  "$binary" serve --listen "127.0.0.1:$2" --data-dir "$scratch/data-$1" >/dev/null 2>&1 &
  servers[$1]=$!
  curl -fs --retry 60 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$2/readyz" >/dev/null
}

# Arguments: the server's name and port, and the client's name.
login() {
  "$binary" token create --data-dir "$scratch/data-$1" 2>/dev/null |
    "$binary" login --server "http://127.0.0.1:$2" --token-stdin --state-dir "$scratch/$3" >/dev/null
}

chmod 755 "$scratch"
for name in up hanging down; do
  serve $name $((++port))
  login $name "$port" $name
done
login down "$port" backlog
kill -STOP "${servers[hanging]}"
kill "${servers[down]}"
wait "${servers[down]}"
unset 'servers[down]'
for _ in {1..1000}; do
  "$binary" post --no-drain --artist A --title T --state-dir "$scratch/backlog" >/dev/null
done

# The pause lets a drainer finish, as it would between two songs.
hyperfine --shell=none --warmup 5 --runs 100 --prepare 'sleep 0.05' \
  --parameter-list case up,hanging,down,backlog --command-name '{case}' \
  "'$binary' post --artist A --title T --state-dir $scratch/{case}"
