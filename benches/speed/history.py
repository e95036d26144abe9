"""An invented listening history: 5,000 artists, a few of them played most, and a play every five minutes."""

import csv
import json
import random
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

ARTISTS = 5000
DURATION_MS = 215_000
ENDS_AT = int(time.time()) - 86_400


class Play(NamedTuple):
    at: datetime
    track_id: str
    title: str
    artist: str
    album: str


def seconds_apart(plays: int) -> int:
    """More than a million come closer together, so that the history stays within ten years."""
    return min(300, 300_000_000 // plays)


def history(plays: int, artists: int = ARTISTS) -> Iterator[Play]:
    chance = random.Random(1)
    weights = list(accumulate(1 / rank for rank in range(1, artists + 1)))
    for index, artist in enumerate(chance.choices(range(artists), cum_weights=weights, k=plays)):
        track = chance.randrange(20)
        at = datetime.fromtimestamp(ENDS_AT - (plays - index) * seconds_apart(plays), UTC)
        yield Play(at, f"i.{artist}.{track}", f"Track {track} of {artist}", f"Artist {artist}", f"Album {track % 2}")


def write_listens(path: Path, plays: int) -> None:
    """As ListenBrainz exports them."""
    with path.open("w") as file:
        for play in history(plays):
            names = {"artist_name": play.artist, "track_name": play.title, "release_name": play.album}
            metadata = names | {"additional_info": {"duration_ms": DURATION_MS}}
            print(json.dumps({"listened_at": int(play.at.timestamp()), "track_metadata": metadata}), file=file)


def write_bare_rows(path: Path, plays: int) -> None:
    """For COPY into the bare table."""
    with path.open("w", newline="") as file:
        csv.writer(file).writerows((1, uuid.uuid4(), *play, DURATION_MS) for play in history(plays))


def write_lastfm_rows(path: Path, plays: int) -> None:
    """As Maloja imports them. It slows with every further track, so these have few artists."""
    with path.open("w", newline="") as file:
        rows = ((play.artist, play.album, play.title, f"{play.at:%d %b %Y %H:%M}") for play in history(plays, 100))
        csv.writer(file).writerows(rows)
