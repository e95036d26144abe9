"""Invented plays, and a client that sends them to a server on loopback and reads them back."""

import json
import random
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple
from urllib.parse import quote

Play = dict[str, str]


def invent_plays(count: int, chance: random.Random) -> list[Play]:
    """Each title is unique, so that no rule about repeats can merge two of them."""
    ids = [str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(count)]
    now = datetime.now(UTC).isoformat()
    return [{"id": key, "title": f"Tide {key}", "artist": "The Harbour Lights", "seen_at": now} for key in ids]


class Reply(NamedTuple):
    """With no answer, the status is None and the body says why."""

    status: int | None
    body: bytes

    def __str__(self) -> str:
        return f"{self.status or 'no answer'}: {self.body[:200].decode(errors='replace')}"


@dataclass(frozen=True)
class Phone:
    port: int
    token: str
    timeout: float = 30

    def request(self, path: str, body: object = None, scheme: str = "Bearer") -> Reply:
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=self.timeout)) as connection:
            try:
                connection.request(method, path, data, {"Authorization": f"{scheme} {self.token}"})
                reply = connection.getresponse()
                return Reply(reply.status, reply.read())
            except (OSError, HTTPException) as error:
                return Reply(None, repr(error).encode())

    def send(self, plays: list[Play]) -> Reply:
        return self.request("/v1/ingest", {"plays": plays})

    def stored_plays(self) -> Iterator[dict[str, Any]]:
        path = first_page = "/v1/plays?limit=1000"
        while True:
            reply = self.request(path)
            if reply.status != 200:
                raise RuntimeError(f"the plays cannot be read: {reply}")
            page = json.loads(reply.body)
            yield from page["plays"]
            if page["next"] is None:
                return
            path = f"{first_page}&cursor={quote(page['next'])}"
