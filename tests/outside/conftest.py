"""A running server, for the tests that meet it with other people's software."""

import json
import os
import shutil
import subprocess
import tempfile
import urllib.request
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))
BINARY = TARGET / "debug" / "spinslip"


class Server:
    def __init__(self, data_dir):
        self.env = {
            "PATH": os.environ["PATH"],
            "SPINSLIP_DATA_DIR": data_dir,
            "SPINSLIP_LISTEN": "127.0.0.1:0",
            "SPINSLIP_COVER_HOSTS": "none",
            "SPINSLIP_RATE_LIMIT": "0",
        }
        self.process = subprocess.Popen([BINARY, "serve"], env=self.env, stdout=subprocess.PIPE, text=True)
        card_line = next(line for line in self.process.stdout if "Card:" in line)
        self.url = card_line.split()[-1].removesuffix("/now")
        self.token = self.run("token", "create", "--legacy-auth")

    def run(self, *arguments):
        return subprocess.check_output([BINARY, *arguments], env=self.env, text=True).strip()

    def request(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {self.token}"})
        with urllib.request.urlopen(request, timeout=60) as reply:
            return json.load(reply)

    def play(self, title, artist="The Harbour Lights"):
        seen_at = datetime.now(UTC).isoformat()
        play = {"id": str(uuid.uuid4()), "title": title, "artist": artist, "seen_at": seen_at}
        self.request("/v1/ingest", {"plays": [play]})


@pytest.fixture
def server():
    # Under /tmp, which PostgreSQL's user can reach when the tests run as root.
    data_dir = tempfile.mkdtemp(prefix="spinslip-test-", dir="/tmp")
    server = Server(data_dir)
    yield server
    server.process.terminate()
    server.process.communicate(timeout=60)
    shutil.rmtree(data_dir)
