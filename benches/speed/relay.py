"""What a relay costs ingest while its service is down, and what its backlog then costs to send."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from load import wrk
from processes import fetch, peak_megabytes
from report import Report
from rig import Rig, Server

BACKLOG = 100_000
FIRST_TIME = 1_100_000_000
SECONDS_APART = 200


class Service(ThreadingHTTPServer):
    """It knows every token, and counts the listens that it takes while it is up."""

    is_up, listens = False, 0


class Handler(BaseHTTPRequestHandler):
    server: Service

    def do_GET(self) -> None:
        self.reply(200, {"valid": True, "user_name": "bench"})

    def do_POST(self) -> None:
        listens = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["payload"]
        if not self.server.is_up:
            return self.reply(503, {})
        self.server.listens += len(listens)
        return self.reply(200, {"status": "ok"})

    def reply(self, status: int, body: object) -> None:
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


class Relay:
    def __init__(self, rig: Rig, server: Server, service: Service) -> None:
        self.service, self.url = service, f"{server.url}/admin/v1/accounts/me/connections"
        self.headers = {"Authorization": f"Bearer {rig.spinslip(server.database, 'admin-token').strip()}"}
        url = f"http://127.0.0.1:{service.server_port}"
        self.id = self.call("", {"kind": "listenbrainz", "direction": "out", "url": url, "token": "bench"})["id"]

    def call(self, path: str, body: object = None) -> Any:
        return json.loads(fetch(self.url + path, self.headers, None if body is None else json.dumps(body).encode()))

    def waiting(self) -> int:
        return int(self.call("")["connections"][0]["waiting"])


@contextmanager
def relaying(rig: Rig, server: Server) -> Iterator[Relay]:
    with Service(("127.0.0.1", 0), Handler) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        yield Relay(rig, server, service)
        service.shutdown()


def relay(rig: Rig, report: Report) -> None:
    def rate(server: Server, size: int) -> float:
        send = partial(wrk, f"{server.url}/v1/ingest", 8, tokens=[server.token])
        send(1, "plays", size)
        return size * send(rig.seconds, "plays", size).rate()

    def without(size: int) -> float:
        with rig.server("full") as server:
            return rate(server, size)

    def with_a_dead_service(size: int) -> float:
        with rig.server("full") as server, relaying(rig, server) as connection:
            figure = rate(server, size)
            if connection.waiting() < figure * rig.seconds:
                sys.exit("the plays were not queued")
            return figure

    for work, size in (("Batches of 100", 100), ("Single plays", 1)):
        ours, theirs = partial(with_a_dead_service, size), partial(without, size)
        report.compare(f"{work}, with a relay to a dead service", "plays/s", ours, "itself with none", theirs)

    seconds: list[float] = []
    whole, tenth = partial(drain, rig, BACKLOG, seconds), partial(drain, rig, BACKLOG // 10, [])
    report.compare(f"Memory, relaying a backlog of {BACKLOG:,}", "MB", whole, "itself with a tenth", tenth)
    report.at_most("Relaying that backlog", "s", seconds)


def drain(rig: Rig, backlog: int, seconds: list[float]) -> float:
    """The server's peak memory. Counting is off, since it has figures of its own."""
    with rig.server("full") as server, relaying(rig, server) as connection:
        rig.sql(server.database, "DELETE FROM spinslip.jobs WHERE kind = 'count'")
        for first in range(0, backlog, 100):
            names = (
                {"artist_name": f"Artist {n % 500}", "track_name": f"Track {n}"} for n in range(first, first + 100)
            )
            listens = [
                {"listened_at": FIRST_TIME + n * SECONDS_APART, "track_metadata": it}
                for n, it in enumerate(names, first)
            ]
            body = json.dumps({"listen_type": "import", "payload": listens}).encode()
            fetch(f"{server.url}/1/submit-listens", {"Authorization": f"Token {server.token}"}, body)
        connection.service.is_up, started = True, time.perf_counter()
        while connection.waiting():
            connection.call(f"/{connection.id}/retry", {})
            time.sleep(1)
        seconds.append(time.perf_counter() - started)
        if connection.service.listens != backlog:
            sys.exit(f"{backlog} plays waited, and {connection.service.listens} arrived")
        return peak_megabytes(server.pid)
