#!/bin/sh
# A client that follows the table, for `spinslip conform client --exec`. It reads only the flat
# JSON that the tester writes, and does not fsync, which a real tray must.
# shellcheck disable=SC2012,SC2086 # The names in a tray hold no spaces, and a batch is a list of them.
cd "$CONFORM_STATE_DIR" || exit 1

# One file per play, named to sort oldest first, and moved into the tray whole.
mkdir -p tray "new.$$"
tr '}' '\n' | awk -v folder="new.$$" '/"id"/ {
    sub(/^[^{]*/, ""); time = id = $0
    sub(/.*"seen_at":"/, "", time); sub(/".*/, "", time)
    sub(/.*"id":"/, "", id); sub(/".*/, "", id)
    file = folder "/" time id; print $0 "}" > file; close(file)
}'
[ -z "$(ls "new.$$")" ] || mv "new.$$"/* tray
cd tray || exit 1

# A proxy or a captive portal can answer 200 and store nothing, so the counts must add up.
is_receipt() {
    counted=$(tr , '\n' < "../reply.$$" | awk -F: '/"(inserted|duplicates)"/ { n += $2 } END { print n + 0 }')
    [ "$counted" -eq "$(echo "$batch" | wc -l)" ]
}

while batch=$(ls | head -n 100) && [ -n "$batch" ]; do
    printf '{"plays":[%s]}' "$(cat $batch | paste -sd, -)" > "../body.$$"
    status=$(printf 'X-Ingest-Token: %s' "$CONFORM_TOKEN" |
        curl -s -m 30 -H @- -o "../reply.$$" -w '%{http_code}' --data-binary "@../body.$$" "$CONFORM_URL")
    [ "$status" != 200 ] || is_receipt || exit 1
    case $status in
        200) rm -f $batch ;;
        401) exit 1 ;;
        429 | 5??) exit 1 ;;
        4??) echo "discarded a batch: $status" >&2; rm -f $batch ;;
        *) exit 1 ;;
    esac
done
