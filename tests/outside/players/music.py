"""Tracks of silence, long enough for every player to count them."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

SECONDS = 34
RATE = 44_100
BYTES_A_SECOND = RATE * 4


@dataclass(frozen=True)
class Track:
    artist: str
    title: str
    album: str

    def write(self, folder: Path, number: int) -> Path:
        file = folder / f"{number}.flac"
        raw = f"--force-raw-format --endian=little --sign=signed --channels=2 --bps=16 --sample-rate={RATE}"
        tags = {"ARTIST": self.artist, "TITLE": self.title, "ALBUM": self.album, "TRACKNUMBER": number}
        command = ["flac", "--silent", "--no-utf8-convert", *raw.split(), f"--output-name={file}"]
        command += [f"--tag={name}={value}" for name, value in tags.items()]
        subprocess.run([*command, "-"], input=bytes(SECONDS * BYTES_A_SECOND), check=True)
        return file
