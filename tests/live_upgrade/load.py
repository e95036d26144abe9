"""Steady traffic for one instance, and a record of how each request went."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import cycle
from typing import NamedTuple

from tests.outside.phone import Phone, Play, Reply, invent_plays

SLOW_READS = (
    "/v1/top/artists?period=all",
    "/v1/top/tracks?period=365d&limit=1000",
    "/v1/top/tracks?period=all&limit=1000",
    "/v1/top/albums?period=365d",
    "/v1/plays?limit=1000",
    "/1/user/me/listen-count",
)
CARDS = ("/now", "/now.json?limit=50", "/now.svg")


def send_with_stats(phone: Phone, plays: list[Play]) -> Reply:
    stats = [
        {"track_id": f"i.{index}", "title": play["title"], "artist": play["artist"], "play_count": 1}
        for index, play in enumerate(plays[:10])
    ]
    return phone.request("/v1/ingest", {"plays": plays, "song_stats": stats})


def send_listens(phone: Phone, plays: list[Play]) -> Reply:
    payload = [
        {
            "listened_at": int(datetime.fromisoformat(play["seen_at"]).timestamp()),
            "track_metadata": {"artist_name": play["artist"], "track_name": play["title"]},
        }
        for play in plays
    ]
    return phone.request("/1/submit-listens", {"listen_type": "import", "payload": payload}, scheme="Token")


class Sender(NamedTuple):
    name: str
    send: Callable[[Phone, list[Play]], Reply]
    plays: int
    pause_seconds: float


SENDERS = (
    Sender("a batch", send_with_stats, 100, 0.5),
    Sender("a single play", Phone.send, 1, 0.05),
    Sender("ListenBrainz", send_listens, 5, 0.2),
)


class Submission(NamedTuple):
    sender: Sender
    plays: list[Play]
    reply: Reply
    seconds: float


@dataclass
class Instance:
    name: str
    phone: Phone
    submissions: list[Submission] = field(default_factory=list)
    reads: list[tuple[str, Reply]] = field(default_factory=list)

    def submit(self, sender: Sender, plays: list[Play]) -> None:
        began = time.monotonic()
        reply = sender.send(self.phone, plays)
        self.submissions.append(Submission(sender, plays, reply, time.monotonic() - began))

    @contextmanager
    def under_load(self) -> Iterator[None]:
        stop = threading.Event()

        def keep_sending(sender: Sender) -> None:
            chance = random.Random(f"{self.name} {sender.name}")
            while not stop.wait(sender.pause_seconds):
                self.submit(sender, invent_plays(sender.plays, chance))

        def keep_reading(paths: tuple[str, ...]) -> None:
            turns = cycle(paths)
            while not stop.wait(0.1):
                path = next(turns)
                reply = self.phone.request(path, scheme="Token" if path.startswith("/1/") else "Bearer")
                self.reads.append((path, reply._replace(body=reply.body[:200])))

        with ThreadPoolExecutor(len(SENDERS) + 2) as pool:
            try:
                workers = [pool.submit(keep_sending, sender) for sender in SENDERS]
                workers += [pool.submit(keep_reading, paths) for paths in (SLOW_READS, CARDS)]
                yield
            finally:
                stop.set()
        for worker in workers:
            worker.result()
