#!/bin/sh
# Tells spinslip what cmus is playing. In cmus:
#   :set status_display_program=/path/to/cmus-hook.sh
set -eu

status='' artist='' album_artist='' title='' album='' number='' duration_ms=''
while [ $# -ge 2 ]; do
  case $1 in
    status) status=$2 ;;
    artist) artist=$2 ;;
    albumartist) album_artist=$2 ;;
    title) title=$2 ;;
    album) album=$2 ;;
    tracknumber) number=$2 ;;
    duration) duration_ms=${2}000 ;;
  esac
  shift 2
done
artist=${artist:-$album_artist}

# A radio stream has one tag, "Artist - Title".
if [ -z "$artist" ] && [ "${title#* - }" != "$title" ]; then
  artist=${title%% - *} title=${title#* - }
fi

case $status in playing | paused) ;; *) status=stopped ;; esac

# cmus reports the end of a pause just as it does a fresh start.
case $(cmus-remote --query 2>/dev/null | sed -n 's/^position //p') in [012]) set -- --at-start ;; *) set -- ;; esac

# cmus does not wait for its hook, so one event can overtake another. The process id gives their order.
exec spinslip player "$status" "$@" --name=cmus --sequence=$$ --artist="$artist" --title="$title" --album="$album" \
  --album-artist="$album_artist" --track-number="$number" --duration-ms="$duration_ms"
