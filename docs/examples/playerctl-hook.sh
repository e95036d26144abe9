#!/usr/bin/env bash
# Tells spinslip what an MPRIS player is playing. Leave it running in your desktop session.
# Arguments go to playerctl, for example: playerctl-hook.sh --player=spotify,mpv
set -u

# Tags may hold any punctuation and even line breaks, so ASCII's own separators are used.
field=$'\x1f' end=$'\x1e'
format="$field{{status}}$field{{artist}}$field{{title}}$field{{album}}$field{{xesam:albumArtist}}"
format+="$field{{mpris:length}}$end"

report() {
  local status artist title album album_artist microseconds duration_ms=''
  IFS=$field read -r -d "$end" _ status artist title album album_artist microseconds <<<"$1$end"
  case $status in Playing) status=playing ;; Paused) status=paused ;; *) status=stopped ;; esac
  [[ $microseconds =~ ^([0-9]+)[0-9]{3}$ ]] && duration_ms=${BASH_REMATCH[1]}

  # A radio stream has one tag, "Artist - Title", and its length is only what has been buffered.
  if [[ -z $artist && $title == *' - '* ]]; then
    artist=${title%% - *} title=${title#* - } duration_ms=''
  fi

  # The same track once more would count as a repeat, and players refine its length as they go.
  [[ $status$field$artist$field$title$field${duration_ms:+known} == "$last" ]] && return
  last=$status$field$artist$field$title$field${duration_ms:+known}
  spinslip player "$status" --name=mpris --artist="$artist" --title="$title" --album="$album" \
    --album-artist="$album_artist" --duration-ms="$duration_ms" </dev/null
}

last='' event=''
while IFS= read -r line; do
  event+=$line
  # An empty line between events means that the player has quit.
  if [[ -z $event || $event == *"$end" ]]; then
    report "$event"
    event=''
  else
    event+=$'\n'
  fi
done < <(playerctl "$@" --follow metadata --format "$format")
report ''
