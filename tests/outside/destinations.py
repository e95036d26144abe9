"""A real Maloja and the reference PDS, on loopback. Each can be stopped and started again with its data."""

import json
import os
import socket
import sqlite3
import subprocess
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).parents[2] / "target/ci"
PATIENCE_SECONDS = 120


def until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


def call(url: str, body: object = None, token: str = "", method: str | None = None) -> Any:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
        return json.loads(reply.read() or "null")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Program:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        folder.mkdir()

    def launch(self, command: Sequence[str | Path], settings: Mapping[str, str], ready_at: str) -> None:
        def is_ready() -> bool:
            assert self.process.poll() is None, (self.folder / "log").read_text()
            try:
                call(self.url + ready_at)
            except OSError:
                return False
            return True

        with (self.folder / "log").open("ab") as log:
            env = {"PATH": os.environ["PATH"], **settings}
            self.process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=log, stderr=log)
        until(f"{command[0]} answers", is_ready)

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


class Maloja(Program):
    key = "the-first-key"

    def start(self) -> None:
        program = TOOLS / "maloja/bin/maloja"
        assert program.exists(), "run .ci/maloja.sh"
        # By itself it would listen on every interface and call outside services.
        settings = {"host": '"127.0.0.1"', "port": self.port, "skip_setup": True, "metadata_providers": []}
        settings |= dict.fromkeys(("send_stats", "proxy_images", "scrobble_lastfm"), False)
        lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
        (self.folder / "settings.ini").write_text(f"[MALOJA]\n{lines}")
        (self.folder / "apikeys.yml").write_text(f"spinslip: {self.key}\n")
        env = {"MALOJA_DATA_DIRECTORY": str(self.folder), "MALOJA_FORCE_PASSWORD": "a test password"}
        self.launch([program, "run"], env, "/apis/mlj_1/scrobbles?perpage=1")

    def titles(self) -> list[str]:
        query = "SELECT title FROM scrobbles JOIN tracks ON tracks.id = track_id ORDER BY timestamp"
        with closing(sqlite3.connect(self.folder / "malojadb.sqlite", timeout=60)) as database:
            return [title for (title,) in database.execute(query)]


class Pds(Program):
    handle = "listener.test"

    def start(self) -> None:
        script, node = TOOLS / "pds/pds.mjs", TOOLS / "node22/bin/node"
        assert script.exists(), "run .ci/pds.sh"
        command: list[str | Path] = [node if node.exists() else "node", script, self.folder, str(self.port), "relay"]
        self.launch(command, {"JWT_SECRET": "a test secret " * 3, "PDS_PORT": str(self.port)}, "/xrpc/_health")

    def xrpc(self, method: str, body: object = None, token: str = "") -> Any:
        return call(f"{self.url}/xrpc/com.atproto.{method}", body, token)

    def create_account(self) -> None:
        details = {"handle": self.handle, "email": "me@example.com", "password": "the main one"}
        self.account = self.xrpc("server.createAccount", details)

    def new_app_password(self) -> str:
        """It revokes the one before, with its sessions."""
        self.xrpc("server.revokeAppPassword", {"name": "spinslip"}, self.account["accessJwt"])
        return str(self.xrpc("server.createAppPassword", {"name": "spinslip"}, self.account["accessJwt"])["password"])

    def titles(self) -> list[str]:
        query, titles = f"repo.listRecords?repo={self.account['did']}&collection=fm.teal.feed.play", list[str]()
        page = self.xrpc(query)
        while page["records"]:
            titles += [record["value"]["trackName"] for record in page["records"]]
            page = self.xrpc(f"{query}&cursor={page['cursor']}")
        return titles[::-1]
