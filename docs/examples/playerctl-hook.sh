#!/usr/bin/env bash
# Posts each track that an MPRIS player starts. Leave it running in your desktop session.
# Arguments go to playerctl, for example: playerctl-hook.sh --player=spotify,mpv
set -u

# Tags may hold any punctuation and even line breaks, so ASCII's own separators are used.
field=$'\x1f' end=$'\x1e'
format="$field{{status}}$field{{artist}}$field{{title}}$field{{album}}$field{{mpris:length}}$end"

last=''
playerctl "$@" --follow metadata --format "$format" | while IFS= read -r -d "$end" event; do
  IFS=$field read -r -d "$end" _ status artist title album microseconds <<<"$event$end"
  [[ $status == Stopped ]] && last=''
  [[ $status == Playing && $artist && $title && "$artist$field$title" != "$last" ]] || continue
  last=$artist$field$title

  duration_ms=''
  [[ $microseconds =~ ^([0-9]+)[0-9]{3}$ ]] && duration_ms=${BASH_REMATCH[1]}
  spinslip post --artist="$artist" --title="$title" --album="$album" \
    --duration-ms="$duration_ms" </dev/null >/dev/null
done
