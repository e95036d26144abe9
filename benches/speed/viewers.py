"""What live viewers cost while nothing happens."""

import json
import resource
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from counting import fill_card
from processes import cpu_seconds, fetch, number_after
from report import Report
from rig import Rig, Server

VIEWERS, ACCOUNTS = 1000, 500

# Each card is read again once a minute, whatever has happened.
WATCHED_SECONDS = 60


def viewers(rig: Rig, report: Report) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with rig.server("full") as server:
        names = ["me", *(f"listener{n}" for n in range(1, ACCOUNTS))]
        admin = {"Authorization": f"Bearer {rig.spinslip(server.database, 'admin-token').strip()}"}
        add_listeners(server, admin, names[1:])

        def cpu_used_by(work: Callable[[], object]) -> float:
            """By the server and its database sessions."""
            sessions = f"SELECT pid FROM pg_stat_activity WHERE datname = '{server.database}'"
            pids = [server.pid, *map(int, rig.sql("postgres", sessions).split())]
            before = cpu_seconds(pids)
            work()
            return cpu_seconds(pids) - before

        def watched() -> float:
            with ExitStack() as connections:
                for n in range(VIEWERS):
                    connections.enter_context(watch(server, names[n % ACCOUNTS]))
                time.sleep(2)
                seconds = cpu_used_by(partial(time.sleep, WATCHED_SECONDS))
                if number_after("\nspinslip_live_viewers", fetch(f"{server.url}/metrics", admin).decode()) < VIEWERS:
                    sys.exit("some viewers were disconnected")
                return 100 * seconds / WATCHED_SECONDS

        def polled() -> float:
            """A second's worth of reads, however long they take."""
            return 100 * cpu_used_by(lambda: [fetch(f"{server.url}/u/{name}/now.json?limit=50") for name in 2 * names])

        work = f"{VIEWERS:,} idle live viewers of {ACCOUNTS} accounts"
        report.compare(work, "% of a core", watched, "reading each card twice a second", polled)


def add_listeners(server: Server, admin: dict[str, str], names: list[str]) -> None:
    accounts = f"{server.url}/admin/v1/accounts"
    for name in names:
        fetch(accounts, admin, json.dumps({"name": name}).encode())
        listener = replace(server, token=json.loads(fetch(f"{accounts}/{name}/tokens", admin, b"{}"))["token"])
        fill_card(listener)
        listener.get("/v1/summary")


def watch(server: Server, name: str) -> socket.socket:
    """Returns once the first card has come."""
    address = urlsplit(server.url)
    connection = socket.create_connection((str(address.hostname), address.port), timeout=60)
    connection.sendall(f"GET /u/{name}/now.events HTTP/1.1\r\nHost: bench\r\n\r\n".encode())
    with connection.makefile("rb") as reply:
        next(line for line in reply if line.startswith(b"data:"))
    return connection
