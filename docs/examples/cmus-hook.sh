#!/bin/sh
# Posts each track that cmus starts. In cmus:
#   :set status_display_program=/path/to/cmus-hook.sh
set -eu

status='' source='' artist='' album_artist='' title='' album='' duration_ms=''
while [ $# -ge 2 ]; do
  case $1 in
    status) status=$2 ;;
    file | url) source=$2 ;;
    artist) artist=$2 ;;
    albumartist) album_artist=$2 ;;
    title) title=$2 ;;
    album) album=$2 ;;
    duration) duration_ms=${2}000 ;;
  esac
  shift 2
done
artist=${artist:-$album_artist}

# A radio stream has one tag, "Artist - Title".
if [ -z "$artist" ] && [ "${title#* - }" != "$title" ]; then
  artist=${title%% - *} title=${title#* - }
fi

# cmus reports the end of a pause just as it does a start, so the call before is remembered.
memory=${XDG_CACHE_HOME:-$HOME/.cache}/spinslip-cmus
before=$(cat "$memory" 2>/dev/null) || before=''
mkdir -p "${memory%/*}" && printf '%s' "$status $source $title" >"$memory" || before=''

if [ "$status" = playing ] && [ "$before" != "paused $source $title" ] &&
  [ -n "$artist" ] && [ -n "$title" ]; then
  exec spinslip post --artist="$artist" --title="$title" --album="$album" \
    --duration-ms="$duration_ms" >/dev/null
fi
