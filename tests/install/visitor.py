"""Requests to an installed server, by curl, which can be run in the server's network namespace."""

import json
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from commands import attempt, eventually

# A server that listens only on 127.0.0.1 does not answer here.
FROM_OUTSIDE = "http://127.0.0.2:3345"


@dataclass(frozen=True)
class Reply:
    """The status is 0 when nothing answered."""

    status: int
    body: str


def network_of(pid: int) -> list[str]:
    return ["nsenter", f"--target={pid}", "--net"]


def batch(title: str) -> str:
    play = {"id": str(uuid.uuid4()), "title": title, "artist": "Ana", "seen_at": datetime.now(UTC).isoformat()}
    return json.dumps({"plays": [play]})


class Visitor:
    """Someone with cookies of their own."""

    def __init__(self, url: str, network: Sequence[str] = ()) -> None:
        self.url = url
        self.jar = tempfile.NamedTemporaryFile()  # noqa: SIM115 - It is deleted with the visitor.
        self.curl = [*network, "curl", "--silent", "--noproxy", "*", "--max-time", "60", "--write-out", "%{http_code}"]

    def request(self, path: str, *options: tuple[str, str]) -> Reply:
        # On standard input, a secret is in no process's arguments.
        options += (("url", self.url + path), ("cookie", self.jar.name), ("cookie-jar", self.jar.name))
        settings = "".join(f"{name} = {json.dumps(value)}\n" for name, value in options)
        output = attempt(*self.curl, "--config", "-", stdin=settings).stdout
        return Reply(int(output[-3:]), output[:-3])

    def wait_until_ready(self) -> None:
        eventually("the server", lambda: self.request("/readyz").status == 200)

    def sign_in(self, link: str) -> Reply:
        [secret] = parse_qs(urlsplit(link).query)["link"]
        return self.request(urlsplit(link).path, ("data-urlencode", f"link={secret}"))

    def play(self, token: str, title: str) -> Reply:
        return self.request("/v1/ingest", ("header", f"X-Ingest-Token: {token}"), ("data", batch(title)))

    @contextmanager
    def playing_slowly(self, token: str, title: str) -> Iterator[None]:
        """Has a request in flight as the block starts, and requires a 200 for it after the block."""
        with tempfile.NamedTemporaryFile("w") as headers:
            print(f"X-Ingest-Token: {token}\nExpect: 100-continue", file=headers, flush=True)
            upload = [
                "--request",
                "POST",
                "--upload-file",
                "-",
                "--header",
                f"@{headers.name}",
                "--output",
                "/dev/null",
            ]
            pipe = subprocess.PIPE
            command = [*self.curl, *upload, "--verbose", f"{self.url}/v1/ingest"]
            with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as curl:
                assert curl.stderr
                assert any("100 Continue" in line for line in curl.stderr), "the server did not ask for the body"
                yield
                assert curl.communicate(batch(title))[0] == "200"

    def wait_for_card(self, title: str) -> None:
        eventually(f"{title} on the card", lambda: title in self.request("/now").body, seconds=30)
